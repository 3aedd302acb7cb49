// The server writes `methods.js` from its registries.
export const METHODS: Record<string, { name: string; hint: string; fields: string[] }>;
export const COLUMN_TYPES: string[];
