// The inside of an open step. Props come from glassdesk/web/views/steps.py.
import { Fragment } from "react";

function View({ fields, columns, rows, more, text }) {
  if (fields) {
    return (
      <dl className="gd-fields">
        {fields.map(([name, view], place) => (
          <Fragment key={place}><dt>{name}</dt><dd><View {...view} /></dd></Fragment>
        ))}
      </dl>
    );
  }
  if (columns) {
    return (
      <div className="gd-table" tabIndex={0}>
        <table>
          <thead><tr>{columns.map((name, place) => <th key={place}>{name}</th>)}</tr></thead>
          <tbody>
            {rows.map((row, line) => <tr key={line}>{row.map((cell, place) => <td key={place}>{cell}</td>)}</tr>)}
          </tbody>
        </table>
        {more && <p>{more}</p>}
      </div>
    );
  }
  return <div className="gd-text">{text}</div>;
}

export default function StepDetails() {
  if (props.view) return <div className="gd-details"><View {...props.view} /></div>;
  return (
    <div className="gd-details">
      {props.tables.map((table) => <gd-rows key={table.key} data-options={JSON.stringify(table)} />)}
      <View fields={props.facts.map(([name, text]) => [name, { text }])} />
      {props.sections.map(({ heading, view }) => (
        <section key={heading}><h4>{heading}</h4><View {...view} /></section>
      ))}
      <details><summary>{props.raw.heading}</summary><pre>{props.raw.text}</pre></details>
    </div>
  );
}
