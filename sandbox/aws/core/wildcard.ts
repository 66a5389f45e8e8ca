/** Whether `text` matches `pattern`, in which `*` stands for any run of characters and `?` for any one. */
export function matchesWildcard(pattern: string, text: string): boolean {
  let inPattern = 0;
  let inText = 0;
  let lastStar = -1;
  let starCoversTo = 0;
  while (inText < text.length) {
    const symbol = pattern[inPattern];
    if (symbol === '*') {
      lastStar = inPattern++;
      starCoversTo = inText;
    } else if (symbol === '?' || symbol === text[inText]) {
      inPattern++;
      inText++;
    } else if (lastStar >= 0) {
      inPattern = lastStar + 1;
      inText = ++starCoversTo;
    } else {
      return false;
    }
  }
  while (pattern[inPattern] === '*') inPattern++;
  return inPattern === pattern.length;
}
