// Laying out hundreds of tasks takes seconds, so it happens off the page's thread.
import { draw } from './layout.ts';
import type { Shape } from './shape.ts';

addEventListener('message', ({ data }: MessageEvent<string>) => postMessage(draw(JSON.parse(data) as Shape)));
