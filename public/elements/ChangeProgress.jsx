// How far a change set has come, with its Stop button. public/changes.js draws it.
export default function ChangeProgress() {
  return <div className="gd-applying"><gd-change {...props} /></div>;
}
