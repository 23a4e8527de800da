import { ThemeButton } from "../../report/index.ts";
import { address } from "../addresses.ts";
import { access, setToken } from "../api.ts";
import { recall, remember } from "../remembered.ts";

const SECTIONS = [
  { name: "Now", href: "#/", paths: /^\/?$/ },
  { name: "Overview", href: "#/overview", paths: /^\/overview/ },
  { name: "Runs", href: "#/runs", paths: /^\/(runs|diff)/ },
  { name: "Projects", href: "#/projects", paths: /^\/(projects|series)/ },
];

function forgetToken(): void {
  setToken(undefined);
  location.reload();
}

export function TopBar() {
  const { path } = address.use();
  const { token, refused } = access.use();
  return (
    <>
      <span class="brand">
        <img src="icon.svg" alt="" width="18" height="18" />
        <span>tfwalk</span>
      </span>
      <nav aria-label="Views">
        {SECTIONS.map(({ name, href, paths }) => (
          <a key={name} href={href} aria-current={paths.test(path) ? "page" : undefined}>
            {name}
          </a>
        ))}
      </nav>
      <button type="button" class="link" hidden={!token || refused} onClick={forgetToken}>
        Forget token
      </button>
      <ThemeButton class="link" chosen={recall("theme")} onChoice={(theme) => remember("theme", theme)} />
    </>
  );
}
