import { render } from "preact";
import { App, enter } from "./shell/app";
import { route } from "./shell/route";
import "./style/dashboard.css";

void enter();
// A login link may be opened in a tab that shows the dashboard already.
addEventListener("hashchange", () => {
  if (route.peek().view === "login") void enter();
});
render(<App />, document.getElementById("app") ?? document.body);
