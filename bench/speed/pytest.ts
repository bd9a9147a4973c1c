export async function pytest(): Promise<void> {}
