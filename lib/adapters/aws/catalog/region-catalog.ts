import type { Catalog } from '../../../model/catalog/catalog.ts';
import { cliGatewayOptions, regionOf } from '../api/cli-gateway.ts';
import type { AwsConnection } from '../api/connection.ts';
import { Gateway } from '../api/gateway.ts';
import { fetchCatalog } from './fetch-catalog.ts';

/** Fetches a region's catalog for the CLI. It needs no cluster. */
export async function regionCatalog(connection: AwsConnection): Promise<Catalog> {
  const gateway = new Gateway(cliGatewayOptions(connection));
  await regionOf(gateway);
  return fetchCatalog(gateway);
}
