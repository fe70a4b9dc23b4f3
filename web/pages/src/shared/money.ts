/** `¥9.90`. With `isRound`, whole yuan lose their decimals. */
export function money(fen: number, isRound = false): string {
  return `${fen < 0 ? "−" : ""}¥${yuan(Math.abs(fen)).replace(/\.00$/, isRound ? "" : "$&")}`;
}

export function yuan(fen: number): string {
  return (fen / 100).toFixed(2);
}

/** Reads an amount of yuan as it is typed, on a Chinese keyboard too. Undefined if it is not one. */
export function parseFen(text: string): number | undefined {
  const plain = text.normalize("NFKC").replace("。", ".").trim();
  const match = /^(\d{0,7})(?:\.(\d{0,2}))?$/.exec(plain);
  const fen = match ? Number(match[1]) * 100 + Number(`${match[2] ?? ""}00`.slice(0, 2)) : 0;
  return fen > 0 ? fen : undefined;
}
