// Under each answer: what was sent, where its figures come from, and what can be done with it.
// Props come from glassdesk/faces/chat/details.py and answer_actions.py, and public/answers.js does the work.
import { useState } from "react";
import { Check, Copy, FileDown, MoreHorizontal, Play, RefreshCw, Repeat, ScanSearch, ThumbsDown, ThumbsUp } from "lucide-react";
import { DropdownMenu, DropdownMenuContent, DropdownMenuItem, DropdownMenuTrigger } from "@/components/ui/dropdown-menu";
import { toast } from "sonner";

const ICONS = { inspect: ScanSearch, replay: Play, case: FileDown };
// Chainlit makes this component anew at any change of the chat, with the props that it had at first.
const verdicts = (window.glassdeskVerdicts ??= new Map());
const work = () => window.glassdeskAnswers;
const explain = (error) => toast.error(error.message);

function Action({ text, icon: Icon, ...more }) {
  return <button aria-label={text} title={text} {...more}><Icon size={16} /></button>;
}

function CopyButton({ text, done, answer }) {
  const [isCopied, setCopied] = useState(false);
  function copy({ currentTarget }) {
    setCopied(work().copy(answer, currentTarget));
    setTimeout(setCopied, 2000, false);
  }
  return <Action text={isCopied ? done : text} icon={isCopied ? Check : Copy} onClick={copy} />;
}

function Thumbs({ run, good, bad, is_good }) {
  const [isGood, setGood] = useState(verdicts.has(run) ? verdicts.get(run) : is_good);
  function keep(stored) {
    verdicts.set(run, stored);
    setGood(stored);
  }
  const rate = (verdict) => work().rate(run, verdict, keep).catch(explain);
  return (
    <>
      <Action text={good} icon={ThumbsUp} aria-pressed={isGood === true} onClick={() => rate("good")} />
      <Action text={bad} icon={ThumbsDown} aria-pressed={isGood === false} onClick={() => rate("bad")} />
    </>
  );
}

function Menu({ text, links }) {
  return (
    <DropdownMenu modal={false}>
      <DropdownMenuTrigger aria-label={text} title={text}><MoreHorizontal size={16} /></DropdownMenuTrigger>
      <DropdownMenuContent align="start">
        {links.map(({ path, text, icon }) => {
          const Icon = ICONS[icon];
          return <DropdownMenuItem key={path} asChild><a href={apiClient.buildEndpoint(path)}><Icon />{text}</a></DropdownMenuItem>;
        })}
      </DropdownMenuContent>
    </DropdownMenu>
  );
}

function Actions({ run, copy, regenerate, rate, routine, menu }) {
  const again = ({ detail }) => detail < 2 && work().regenerate(run).catch(explain);
  return (
    <div className="gd-actions">
      {copy && <CopyButton {...copy} />}
      {rate && <Thumbs run={run} {...rate} />}
      {regenerate && <Action className="gd-regenerate" text={regenerate.text} icon={RefreshCw} onClick={again} />}
      {routine && <a href={apiClient.buildEndpoint(routine.path)}><Repeat size={16} />{routine.text}</a>}
      <Menu {...menu} />
      <span>{props.usage}</span>
    </div>
  );
}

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
      {props.actions && <Actions {...props.actions} />}
    </section>
  );
}
