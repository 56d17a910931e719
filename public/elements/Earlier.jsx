// Stands above a long chat, in the place of its first turns. public/earlier.js fetches them.
import { toast } from "sonner";

export default function Earlier() {
  const show = () => window.glassdeskEarlier.show().catch((error) => toast.error(error.message));
  return <button className="gd-show-earlier" onClick={show}>{props.text}</button>;
}
