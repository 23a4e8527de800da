import { address } from "./addresses.ts";
import { access } from "./api.ts";
import { Empty } from "./parts/states.tsx";
import { Compare } from "./views/compare.tsx";
import { Now } from "./views/now.tsx";
import { Overview } from "./views/overview.tsx";
import { Projects } from "./views/projects.tsx";
import { Run } from "./views/run.tsx";
import { Runs } from "./views/runs.tsx";
import { Series } from "./views/series.tsx";
import { TokenForm } from "./views/token.tsx";

export function App() {
  const { path, parameters } = address.use();
  const { token, refused } = access.use();
  if (refused) return <TokenForm wrong={token !== undefined} />;
  // The id stays as it is in the address, since it goes into another.
  const runId = /^\/runs\/(\w[\w%.-]*)$/.exec(path)?.[1];
  if (runId) return <Run key={`${runId} ${parameters.job}`} id={runId} parameters={parameters} />;
  switch (path) {
    case "":
    case "/":
      return <Now parameters={parameters} />;
    case "/overview":
      return <Overview parameters={parameters} />;
    case "/runs":
      return <Runs parameters={parameters} />;
    case "/diff":
      return <Compare parameters={parameters} />;
    case "/projects":
      return <Projects parameters={parameters} />;
    case "/series":
      return <Series parameters={parameters} />;
    default:
      return (
        <Empty title="There is no such view">
          Check the address, or go to <a href="#/runs">the runs</a>.
        </Empty>
      );
  }
}
