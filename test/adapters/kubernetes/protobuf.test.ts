import { expect, it } from 'vitest';
import { scriptedServer } from './fake-server.ts';

const field = (number: number, ...parts: (string | Buffer)[]) => {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([(number << 3) | 2, content.length]), content]);
};
const pod = (name: string) => field(2, field(1, field(1, name)), field(2, field(2, field(1, 'main'))));
const PAGE = Buffer.concat([Buffer.from('k8s\0'), field(2, field(1, field(2, '7')), pod('a'), pod('b'))]);

it('never takes a page that was cut off for a shorter one', async () => {
  for (let length = 5; length < PAGE.length; length++) {
    const { cluster } = await scriptedServer(
      [PAGE.subarray(0, length), PAGE].map((body) => (reply) => reply.end(body)),
    );
    expect((await cluster.list('Pod')).items.map(({ metadata }) => metadata.name)).toEqual(['a', 'b']);
  }
});
