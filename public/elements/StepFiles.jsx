// What a step shows below itself. Props come from glassdesk/web/views/outputs.py.
import { Download, FileText, Link, Paperclip } from "lucide-react";

function Table({ columns, rows, count, downloads, doubts = [] }) {
  const side = (place) => (columns[place].is_number ? "gd-number" : undefined);
  return (
    <section className="gd-output">
      <div className="gd-table" tabIndex={0}>
        <table>
          <thead><tr>{columns.map(({ name }, place) => <th key={place} className={side(place)}>{name}</th>)}</tr></thead>
          <tbody>
            {rows.map((row, line) => <tr key={line}>{row.map((cell, place) => <td key={place} className={side(place)}>{cell}</td>)}</tr>)}
          </tbody>
        </table>
      </div>
      {doubts.map((text, place) => <p key={place} className="gd-note">{text}</p>)}
      <footer>
        <small>{count}</small>
        {downloads.map(({ name, path }) => <a key={name} href={apiClient.buildEndpoint(path)} download><Download size={14} />{name}</a>)}
      </footer>
    </section>
  );
}

function Upload({ name, tables, pages, notes }) {
  const told = (texts) => texts.map((text, place) => <p key={place} className="gd-note">{text}</p>);
  return (
    <section className="gd-output gd-upload">
      <header><FileText size={16} /><strong>{name}</strong> <small>{pages}</small></header>
      {tables.map((table) => (
        <div key={table.name}>
          <p><code>{table.name}</code> <small>{table.count}</small></p>
          <ul>{table.columns.map(([column, type]) => <li key={column}>{column} <small>{type}</small></li>)}</ul>
          {told(table.notes)}
        </div>
      ))}
      {told(notes)}
    </section>
  );
}

function File({ path, name, kind, size }) {
  const href = apiClient.buildEndpoint(path);
  if (kind === "picture") return <a href={href} target="_blank"><img src={href} alt={name} /></a>;
  if (kind === "sound") return <audio controls src={href} aria-label={name} />;
  return <a className="gd-chip" href={href} download><Download size={16} />{name} <small>{size}</small></a>;
}

function Reference({ name, uri, href, panel }) {
  if (href) return <a className="gd-chip" href={href} target="_blank" rel="noopener noreferrer"><Link size={16} />{name} <small>{uri}</small></a>;
  return <button className="gd-chip" onClick={() => postMessage({ glassdesk: { panel } })}><Paperclip size={16} />{name} <small>{uri}</small></button>;
}

export default function StepFiles() {
  return (
    <div className="gd-files">
      {props.upload && <Upload {...props.upload} />}
      {props.tables.map((table, place) => <Table key={place} {...table} />)}
      {props.doubts?.map((text, place) => <p key={place} className="gd-note">{text}</p>)}
      {props.files.map((file) => <File key={file.path} {...file} />)}
      {props.links.map((link, place) => <Reference key={place} {...link} />)}
    </div>
  );
}
