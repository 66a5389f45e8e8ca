import { readCatalog } from '../../../lib/cli/input/catalog.ts';
import { hasSharedData, sharedPath } from '../../support/shared-data.ts';

/** The recorded catalog of us-east-1, or without the shared data the built-in one. */
export const benchCatalog = () => readCatalog(hasSharedData ? sharedPath('data/catalog-us-east-1.json') : undefined);

export const WITHOUT_SHARED_DATA = hasSharedData ? undefined : 'the shared data is absent, so stand-ins were used';
