/*
 * Reads Kubernetes' protobuf into the shapes of its JSON. A message names only the fields that are wanted, and the rest
 * are stepped over unread, which is what makes it cheap: no general library can skip most of a pod.
 */

const [VARINT, DELIMITED] = [0, 2];
const MAGIC = Buffer.from('k8s\0');

class Reader {
  readonly bytes: Buffer;
  at: number;

  constructor(bytes: Buffer, at: number) {
    this.bytes = bytes;
    this.at = at;
  }

  /** A negative number takes ten bytes, and is summed as its complement to keep it exact. */
  integer(): number {
    let [value, complement, weight] = [0, 0, 1];
    for (let length = 1; length <= 10; length++) {
      const byte = this.bytes[this.at++];
      if (byte === undefined) break;
      if (length === 10) return -complement - 1;
      value += (byte & 0x7f) * weight;
      if (byte < 0x80) return value;
      complement += (~byte & 0x7f) * weight;
      weight *= 0x80;
    }
    throw new Error('the protobuf ends within a number');
  }

  /** Reads the length of a string or a message, and returns where that ends. */
  end(): number {
    const length = this.integer();
    if (length < 0 || this.at + length > this.bytes.length) throw new Error('the protobuf ends within a field');
    return this.at + length;
  }

  skip(wireType: number): void {
    if (wireType === VARINT) this.integer();
    else if (wireType === DELIMITED) this.at = this.end();
    else throw new Error(`the protobuf has a field of wire type ${wireType}`);
  }
}

/** Reads one occurrence of a field. A list or a map adds it to what the earlier ones gave. */
export type Decoder<T> = (reader: Reader, earlier: unknown) => T;

/** Every field of `T` with its number, so that a field that is added to a schema cannot be forgotten here. */
export type Fields<T> = { [Name in keyof Required<T>]: [number: number, decoder: Decoder<T[Name]>] };

export const integer: Decoder<number> = (reader) => reader.integer();
export const flag: Decoder<boolean> = (reader) => reader.integer() !== 0;

/** Whether it is one of the words that `T` allows is left to the schema. */
export function text<T extends string = string>(reader: Reader): T {
  const end = reader.end();
  const value = reader.bytes.toString('utf8', reader.at, end);
  reader.at = end;
  return value as T;
}

/** For a field that Go's JSON leaves out when it is empty, zero or false. Its protobuf has it all the same. */
export function omitEmpty<T>(decoder: Decoder<T>): Decoder<T | undefined> {
  return (reader) => decoder(reader, undefined) || undefined;
}

export function list<T>(item: Decoder<T>): Decoder<T[]> {
  return (reader, earlier) => {
    const items = (earlier ?? []) as T[];
    items.push(item(reader, undefined));
    return items;
  };
}

export function record<T>(value: Decoder<T>): Decoder<Record<string, T>> {
  const entryOf = message<{ key: string; value: T }>({ key: [1, text], value: [2, value] });
  return (reader, earlier) => {
    const entries = (earlier ?? {}) as Record<string, T>;
    const entry = entryOf(reader, undefined);
    entries[entry.key] = entry.value;
    return entries;
  };
}

export function message<T>(fields: Fields<T>): Decoder<T> {
  const readUpTo = bodyOf(fields);
  return (reader) => readUpTo(reader, reader.end());
}

export function transformed<From, To>(decoder: Decoder<From>, transform: (value: From) => To): Decoder<To> {
  return (reader) => transform(decoder(reader, undefined));
}

function bodyOf<T>(fields: Fields<T>): (reader: Reader, end: number) => T {
  const byNumber: { name: string; decoder: Decoder<unknown> }[] = [];
  for (const [name, [number, decoder]] of Object.entries<[number, Decoder<unknown>]>(fields)) {
    byNumber[number] = { name, decoder };
  }
  return (reader, end) => {
    const object: Record<string, unknown> = {};
    while (reader.at < end) {
      const tag = reader.integer();
      const field = byNumber[tag >>> 3];
      const value = field ? field.decoder(reader, object[field.name]) : reader.skip(tag & 7);
      if (field && value !== undefined) object[field.name] = value;
    }
    if (reader.at > end) throw new Error('a field of the protobuf overruns its message');
    return object as T;
  };
}

export function isProtobuf(body: Buffer): boolean {
  return body.subarray(0, MAGIC.length).equals(MAGIC);
}

/** The object in a reply's envelope. */
export function unwrap<T>(body: Buffer, decoder: Decoder<T>): T | undefined {
  return bodyOf<{ raw?: T }>({ raw: [2, decoder] })(new Reader(body, MAGIC.length), body.length).raw;
}
