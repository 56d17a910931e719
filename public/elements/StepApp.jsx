// The place of a tool's own interface. public/apps.js draws it.
export default function StepApp() {
  return <gd-app data-step={props.step} />;
}
