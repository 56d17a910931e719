// What a step shows below itself. Props come from glassdesk/web/views/outputs.py.
import { Download, FileText, Link, Paperclip, Table } from "lucide-react";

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
          {table.link && <a className="gd-chip" href={apiClient.buildEndpoint(table.link.path)}><Table size={16} />{table.link.text}</a>}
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
      {props.doubts?.map((text, place) => <p key={place} className="gd-note">{text}</p>)}
      {props.files.map((file) => <File key={file.path} {...file} />)}
      {props.links.map((link, place) => <Reference key={place} {...link} />)}
    </div>
  );
}
