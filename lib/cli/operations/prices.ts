import { storedCatalog } from '../../controllers/shared/catalog.ts';
import type { Store } from '../../controllers/shared/documents.ts';
import { builtinCatalog } from '../../model/catalog/builtin/index.ts';
import type { Catalog } from '../../model/catalog/catalog.ts';

/** The catalog that the functions plan with. Until they have stored one, the built-in snapshot, with its notice. */
export async function catalogInUse(store: Store): Promise<Catalog> {
  return (await storedCatalog.read(store))?.catalog ?? builtinCatalog();
}
