// Reads a table's rows from the server in blocks of many pages, so that turning a page seldom waits.

// The sizes of a block and of a page are multiples of this, so no page lies in two blocks.
const STEP_ROWS = 10;
const MIN_BLOCK_ROWS = 20;
const MAX_BLOCK_ROWS = 1000;
const BLOCK_CELLS = 10_000;
const KEPT_BLOCKS = 8;
// The next block is read once the reader is within so many pages of it.
const PAGES_AHEAD = 30;

export class RowSource {
  constructor(address, { columns, total, first_rows }) {
    this.address = address;
    this.total = total;
    const fitting = Math.floor(BLOCK_CELLS / columns.length / STEP_ROWS) * STEP_ROWS;
    this.blockRows = Math.max(MIN_BLOCK_ROWS, Math.min(fitting, MAX_BLOCK_ROWS));
    this.blocks = [];
    if (first_rows && total) this.blocks.push({ query: "", offset: 0, rows: first_rows, matching: total });
  }

  forget() {
    this.blocks = [];
  }

  // Returns { rows, matching }, or null if those rows have not been read yet.
  find(query, start, size) {
    for (const block of this.blocks) {
      const { offset, rows, matching } = block;
      const hasRows = offset <= start && Math.min(start + size, matching) <= offset + rows.length;
      if (block.query === query && (hasRows || start >= matching)) {
        return { rows: rows.slice(start - offset, start - offset + size), matching };
      }
    }
    return null;
  }

  // Returns the start of a page nearby that is still to be read, or null. Nothing is read for a table that nobody turns.
  findGapNear(query, start, size) {
    if (start === 0) return null;
    const reach = Math.min(PAGES_AHEAD * size, this.blockRows);
    return [start + reach, Math.max(0, start - reach)].find((near) => !this.find(query, near, size)) ?? null;
  }

  // Reads the block that holds this row. Returns null, or a failure, with the server's words if it gave any.
  async load(query, row) {
    const offset = row - (row % this.blockRows);
    const { blocks } = this;
    try {
      const reply = await fetch(`${this.address}?offset=${offset}&limit=${this.blockRows}&${query}`, { cache: "no-store" });
      const { rows, total, matching, detail } = await reply.json();
      if (!reply.ok) return { detail: typeof detail === "string" ? detail : null };
      this.total = total;
      blocks.unshift({ query, offset, rows, matching });
      blocks.splice(KEPT_BLOCKS);
      return null;
    } catch {
      return {};
    }
  }
}
