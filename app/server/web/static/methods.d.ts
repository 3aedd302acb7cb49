// The server writes `methods.js` from its registry of methods.
export const METHODS: Record<string, { name: string; hint: string; fields: string[] }>;
