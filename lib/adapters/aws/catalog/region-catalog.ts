import type { Catalog } from '../../../model/catalog/catalog.ts';
import { regionOf, terminalGateway } from '../api/cli-gateway.ts';
import type { AwsConnection } from '../api/connection.ts';
import { Gateway } from '../api/gateway.ts';
import { fetchCatalog } from './fetch-catalog.ts';

/** A catalog for someone at a terminal, who has no cluster. */
export async function regionCatalog(connection: AwsConnection): Promise<Catalog> {
  const gateway = new Gateway(terminalGateway(connection));
  await regionOf(gateway);
  return fetchCatalog(gateway);
}
