// Under each answer: what changed, and where its figures come from. Props come from glassdesk/faces/chat/details.py.
import { FileDown, Repeat } from "lucide-react";

export default function Receipt() {
  return (
    <section className="gd-receipt" aria-label={props.heading}>
      <ul>
        {props.lines.map(({ text, tone, step }, place) => (
          <li key={place} className={tone}>{step ? <a href={`#gd-step-${step}`}>{text}</a> : text}</li>
        ))}
      </ul>
      <span>
        {props.usage}
        {props.routine && <a href={apiClient.buildEndpoint(props.routine.path)}><Repeat size={14} />{props.routine.text}</a>}
        <a href={apiClient.buildEndpoint(props.case.path)} download aria-label={props.case.text} title={props.case.text}><FileDown size={14} /></a>
      </span>
    </section>
  );
}
