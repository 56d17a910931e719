// How far a fetch has come. Without a known total, the bar has no value.
export default function StepProgress() {
  return <progress className="gd-progress" value={props.share ?? undefined} aria-label={props.text} />;
}
