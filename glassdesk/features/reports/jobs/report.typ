// A report's look. Its content comes as a tree of plain strings: see markdown.py.
#let report = json("report.json")
#let accent = rgb("#0f766e")
#let grey = rgb("#57606a")
#let rule = 0.5pt + rgb("#d8dce0")
#let sans = (report.font, "DejaVu Sans")
#let is-latin = report.language == "en"

#set document(title: report.title)
#set text(
  font: if is-latin { ("Libertinus Serif", ..sans) } else { sans },
  size: if is-latin { 11.5pt } else { 10pt },
  lang: report.language,
  fill: rgb("#1f2328"),
)
#set par(leading: 0.75em, spacing: 1.15em)
#set list(indent: 0.4em, marker: text(fill: accent, "•"))
#set enum(indent: 0.4em)

// The sans font has one weight.
#let bold(body, fill: rgb("#1f2328")) = text(stroke: 0.022em + fill, fill: fill, body)
#show heading: it => block(above: 1.7em, below: 0.9em, sticky: true, text(
  font: sans, weight: "regular", size: (15pt, 13pt, 11pt).at(calc.min(it.level, 3) - 1), bold(it.body, fill: accent),
))
#show link: it => underline(text(fill: accent, it))
#show raw: set text(font: ("DejaVu Sans Mono", ..sans), size: 8.5pt)
#show raw.where(block: true): block.with(fill: rgb("#f4f6f7"), inset: 9pt, radius: 3pt, width: 100%)

#let draw(node) = {
  if type(node) == str { return node }
  if type(node) == array { return node.map(draw).join([]) }
  let body = draw(node.at("children", default: ()))
  let kind = node.type
  if kind == "paragraph" { block(par(body)) }
  else if kind == "heading" { heading(level: node.level, body) }
  else if kind == "strong" { if is-latin { strong(body) } else { bold(body) } }
  else if kind == "em" { emph(body) }
  else if kind == "s" { strike(body) }
  else if kind == "link" { link(node.url, body) }
  else if kind == "code" { raw(node.text, block: node.block) }
  else if kind == "break" { linebreak() }
  else if kind == "hr" { line(length: 100%, stroke: rule) }
  else if kind == "blockquote" { block(stroke: (left: 2pt + accent), inset: (left: 11pt, y: 4pt), text(fill: grey, body)) }
  else if kind == "bullet_list" { list(..node.items.map(draw)) }
  else if kind == "ordered_list" { enum(..node.numbers.zip(node.items).map(((n, item)) => enum.item(n, draw(item)))) }
  else if kind == "doubts" {
    block(width: 100%, fill: rgb("#fff7e6"), stroke: (left: 2pt + rgb("#b45309")), inset: 10pt, {
      set text(font: sans, size: 9pt)
      bold(node.title)
      list(..node.items.map(draw))
    })
  } else if kind == "chart" {
    let files = report.drawings.at(node.number)
    for (place, file) in files.enumerate() {
      let part = if files.len() > 1 { " (" + str(place + 1) + "/" + str(files.len()) + ")" } else { "" }
      block(breakable: false, above: 1.6em, below: 1.6em, {
        text(font: sans, size: 10pt, bold(node.title + part))
        v(-0.4em)
        image(file, width: 100%, alt: node.title + part)
      })
    }
  } else if kind == "table" {
    set text(font: sans, size: node.size * 1pt)
    block(breakable: node.rows.len() > 10 or node.is_wordy, above: 1.6em, below: 1.6em, {
      if node.title != "" { block(sticky: true, text(size: 10pt, bold(node.title))) }
      table(
        columns: node.widths.map(width => width * 1fr),
        align: node.aligns.map(side => (left: left, center: center, right: right).at(side)),
        inset: (x: node.inset * 1pt, y: 6.5pt),
        stroke: (_, y) => (bottom: if y == 0 { 0.9pt + accent } else { rule }),
        fill: (_, y) => if y == 0 { rgb("#eef6f5") },
        table.header(..node.rows.first().map(cell => bold(draw(cell), fill: accent))),
        ..node.rows.slice(1).map(row => row.map(draw)).join(default: ()),
      )
    })
  } else { body }
}

#if report.is_picture {
  set page(width: 18cm, height: auto, margin: 0.8cm, fill: white)
  draw(report.children)
  text(size: 8pt, fill: grey, report.lacking)
} else {
  set page(paper: "a4", flipped: report.is_wide, margin: (x: 2.2cm, top: 2.3cm, bottom: 2.5cm), footer: context {
    set text(font: sans, size: 8pt, fill: grey)
    let pages = str(here().page()) + " / " + str(counter(page).final().first())
    grid(columns: (1fr, auto, auto), column-gutter: 1.5em, report.title, report.lacking, pages)
  })
  block(below: 2em, width: 100%, stroke: (bottom: 1.5pt + accent), inset: (bottom: 12pt), {
    set text(font: sans)
    par(text(size: 22pt, bold(report.title)))
    text(size: 9.5pt, fill: grey, report.byline)
  })
  draw(report.children)
}
