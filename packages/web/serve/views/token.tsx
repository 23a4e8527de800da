import { useEffect, useRef } from "preact/hooks";
import { setToken } from "../api.ts";
import { Heading } from "../parts/small.tsx";

export function TokenForm({ wrong }: { wrong: boolean }) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus(), []);
  const submit = (event: Event) => {
    event.preventDefault();
    setToken(input.current?.value.trim());
  };
  return (
    <form class="card token" onSubmit={submit}>
      <Heading title={wrong ? "That token is wrong or has expired" : "This server needs a token"} />
      <p role={wrong ? "alert" : undefined}>
        Enter your team's token, or open the link that <code>tfwalk serve</code> printed when it last started. The
        server's own token is its <code>TFWALK_TOKEN</code>, or else the content of <code>token</code> in its state
        directory. This browser will remember what you enter.
      </p>
      <label>
        Token
        {/* It has no name, so no form can put it in an address. */}
        <input ref={input} type="password" autocomplete="current-password" pattern="[ -~]+" required />
      </label>
      <button type="submit" class="button">
        Open
      </button>
    </form>
  );
}
