// Under each answer: what was sent, and where its figures come from. Props come from glassdesk/faces/chat/details.py.
import { FileDown, Play, Repeat, ScanSearch } from "lucide-react";

const ICONS = { routine: <Repeat size={14} />, inspect: <ScanSearch size={14} />, replay: <Play size={14} /> };

export default function Receipt() {
  return (
    <section className="gd-receipt" aria-label={props.heading}>
      <ul>
        {props.lines.map(({ text, tone, step, change }, place) => (
          <li key={place} className={tone}>
            {step ? <a href={`#gd-step-${step}`}>{text}</a> : text}
            {change && <gd-change {...change} />}
          </li>
        ))}
      </ul>
      <span>
        {props.usage}
        {props.links.map(({ path, text, icon }) => <a key={path} href={apiClient.buildEndpoint(path)}>{ICONS[icon]}{text}</a>)}
        {props.case && <a href={apiClient.buildEndpoint(props.case.path)} download aria-label={props.case.text} title={props.case.text}><FileDown size={14} /></a>}
      </span>
    </section>
  );
}
