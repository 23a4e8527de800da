// The page that `report --html` writes: the report, alone in its file.
import { render } from "preact";
import { hrefOf, onAddress, readAddress } from "./address.ts";
import { Report } from "./report.tsx";
import { ThemeButton } from "./theme.tsx";

const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
const show = () =>
  render(
    <Report data={data} parameters={readAddress().parameters} hrefAt={(place) => hrefOf("", place)}>
      <ThemeButton />
    </Report>,
    document.querySelector("main") as HTMLElement,
  );

onAddress(show);
show();
