import { createHmac, timingSafeEqual } from 'node:crypto';
import {
  defaultPayloadConverter,
  type Payload,
  type PayloadCodec,
  type SerializationContext,
} from '@temporalio/common';
import type { BlobId } from '../../lib/domain/ids.ts';
import type { Root } from '../../lib/root/root.ts';

/** Temporal refuses 2 MiB, and a history of many large payloads is slow to replay. */
const INLINE_BYTES = 128 * 1024;

const SIGNATURE = 'fleet-signature';
const BY_REFERENCE = 'fleet-blob';

/** How an activity's large argument gets to a runner, which does not share the blob store. */
export interface Overflow {
  inlineBytes?: number;
  stored?(workflow: string, blob: BlobId): Promise<void>;
  missing?(workflow: string, blob: BlobId): Promise<void>;
}

/**
 * Whoever else can reach the Temporal server can send it a payload. This signs each of ours for its workflow, and
 * turns any other into null. Nothing is encrypted: history stays readable in the Temporal Web UI.
 */
export class RootCodec implements PayloadCodec {
  constructor(
    readonly root: Root,
    private readonly overflow: Overflow = {},
  ) {}

  encode(payloads: Payload[], context?: SerializationContext): Promise<Payload[]> {
    return Promise.all(
      payloads.map(async (whole) => {
        const isLarge = (whole.data?.length ?? 0) > (this.overflow.inlineBytes ?? INLINE_BYTES);
        const payload = isLarge ? await this.store(whole, context) : whole;
        return { ...payload, metadata: { ...payload.metadata, [SIGNATURE]: this.sign(payload, context) } };
      }),
    );
  }

  decode(payloads: Payload[], context?: SerializationContext): Promise<Payload[]> {
    return Promise.all(
      payloads.map(async (payload) => {
        const [given, expected] = [payload.metadata?.[SIGNATURE], this.sign(payload, context)];
        const isOurs = given?.length === expected.length && timingSafeEqual(given, expected);
        if (!isOurs) return defaultPayloadConverter.toPayload(null);
        return payload.metadata?.[BY_REFERENCE] ? this.load(payload, context) : payload;
      }),
    );
  }

  private sign({ metadata, data }: Payload, context: SerializationContext | undefined): Buffer {
    const workflow = context && 'workflowId' in context ? context.workflowId : '';
    const header = [workflow, Buffer.from(metadata?.encoding ?? []).toString(), !!metadata?.[BY_REFERENCE]];
    const hmac = createHmac('sha256', this.root.identity.key).update(JSON.stringify(header));
    return Buffer.from(hmac.update(data?.length ? data : '').digest('base64url'));
  }

  private async store({ metadata, data }: Payload, context?: SerializationContext): Promise<Payload> {
    const blob = await this.root.blobs.put(Buffer.from(data ?? []).toString());
    if (context?.type === 'activity') await this.overflow.stored?.(context.workflowId ?? '', blob);
    return { metadata: { ...metadata, [BY_REFERENCE]: Buffer.from('1') }, data: Buffer.from(JSON.stringify({ blob })) };
  }

  private async load({ metadata, data }: Payload, context?: SerializationContext): Promise<Payload> {
    const { blob } = JSON.parse(Buffer.from(data ?? []).toString()) as { blob: string };
    if (context?.type === 'activity') await this.overflow.missing?.(context.workflowId ?? '', blob);
    return { metadata, data: Buffer.from(this.root.blobs.get(blob)) };
  }
}
