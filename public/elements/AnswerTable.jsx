// A table that belongs to the answer. Props come from glassdesk/web/views/tables.py, and public/rows.js draws it.
export default function AnswerTable() {
  return <div className="gd-answer-table"><gd-rows data-options={JSON.stringify(props)} /></div>;
}
