import { type ComponentChild, render } from "preact";

/** Shows a dialog over the page. Yields what `close` was given, or undefined if it was dismissed. */
export function openSheet<Result = never>(
  title: string,
  content: (close: (result?: Result) => void) => ComponentChild,
): Promise<Result | undefined> {
  return new Promise((resolve) => {
    const opener = document.activeElement;
    const holder = document.body.appendChild(document.createElement("div"));
    const dismiss = () => close();
    const close = (result?: Result) => {
      removeEventListener("popstate", dismiss);
      render(null, holder);
      holder.remove();
      if (opener instanceof HTMLElement) opener.focus();
      resolve(result);
    };
    addEventListener("popstate", dismiss);
    render(
      <div
        class="backdrop"
        onClick={(event) => event.target === event.currentTarget && close()}
        onKeyDown={(event) => event.key === "Escape" && close()}
      >
        <div class="sheet" role="dialog" aria-modal="true" aria-label={title} tabIndex={-1}>
          <h2>{title}</h2>
          {content(close)}
        </div>
      </div>,
      holder,
    );
    holder.querySelector<HTMLElement>(".sheet")?.focus();
  });
}
