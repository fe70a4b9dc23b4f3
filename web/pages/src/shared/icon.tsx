// Drawn as paths, since a television may have no emoji font.
const PATHS = {
  shop: "M4 10v10h16V10M3 10l2-6h14l2 6zM10 20v-5h4v5",
  packet: "M5 3h14v18H5zM5 7l5 3M19 7l-5 3M12 9a2 2 0 100 4 2 2 0 000-4",
  wallet: "M3 7h18v13H3zM3 7l14-4v4M21 11h-5v5h5",
  gift: "M3 8h18v4H3zM5 12v9h14v-9M12 8v13M12 8C6 8 6 1 12 7c6-6 6 1 0 1",
  people: "M9 4a4 4 0 100 8 4 4 0 000-8M2 21c0-8 14-8 14 0M16 4c4 1 4 7 0 8M19 16c2 1 3 3 3 5",
  ticket: "M3 6h18v4c-3 0-3 4 0 4v4H3v-4c3 0 3-4 0-4zM14 9v1M14 14v1",
  up: "M6 12l6-6 6 6M6 19l6-6 6 6",
  check: "M5 13l5 5 9-11",
  clock: "M12 3a9 9 0 100 18 9 9 0 000-18M12 7v5l3 3",
  info: "M12 3a9 9 0 100 18 9 9 0 000-18M12 7v6M12 16v1",
  next: "M9 5l7 7-7 7",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
