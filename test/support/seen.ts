/** What keeps a reader from seeing all of an element, or else "seen". It scrolls nothing. */
export const sight = (locator) =>
  locator.evaluateAll(([element]) => {
    if (!element) return "absent";
    const { left, right, top, bottom } = element.getBoundingClientRect();
    if (left < -1 || top < -1 || right > innerWidth + 1 || bottom > innerHeight + 1) return "off the screen";
    if (element.scrollWidth > element.clientWidth + 1 && element.clientWidth > 0) return "too narrow for its text";
    const over = [top + 2, bottom - 2].map((y) => document.elementFromPoint((left + right) / 2, y));
    const cover = over.find((each) => !element.contains(each));
    return cover === undefined ? "seen" : `behind ${cover?.closest("[id]")?.id}`;
  });
