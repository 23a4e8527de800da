import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import GithubSlugger from "github-slugger";

const proseOf = (file) => readFileSync(file, "utf8").replace(/^```.*?^```/gms, "");

function anchorsOf(file) {
  const slugger = new GithubSlugger();
  return [...proseOf(file).matchAll(/^#+ (.*)/gm)].map(([, heading]) => slugger.slug(heading));
}

/** The relative links of these Markdown pages whose file or heading is not there. */
export const brokenLinks = (root, pages) =>
  pages.flatMap((page) =>
    [...proseOf(path.join(root, page)).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(
      ([link, file, anchor]) => {
        const target = file ? path.join(root, path.dirname(page), file) : path.join(root, page);
        return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : [`${page}: ${link}`];
      },
    ),
  );
