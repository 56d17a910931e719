// How far a fetch has come.
export default function StepProgress() {
  return <progress className="gd-progress" value={props.share} aria-label={props.text} />;
}
