import colors from 'picocolors';

/** Whether a stream is a terminal that can take colours and redrawing. */
export const isScreen = ({ isTTY }: NodeJS.WriteStream): boolean => isTTY === true && process.env.TERM !== 'dumb';

export const paint = colors.createColors(isScreen(process.stdout) && isScreen(process.stderr) && !process.env.NO_COLOR);

const COLOURS: [RegExp, (text: string) => string][] = [
  [/^(done|merged|awaiting_merge)$/, paint.green],
  [/^(in_progress|running|framing|planning)$/, paint.cyan],
  [/^(spec_needed|manual|needs permission|paused|waiting_on_human|awaiting_approval)$/, paint.yellow],
  [/^(failed|cancelled)$/, paint.red],
  [/^(dropped|blocked)$/, paint.dim],
];

export const stateText = (state: string): string => COLOURS.find(([states]) => states.test(state))?.[1](state) ?? state;
