// The layers of Claude Code's settings, as it would see them in the user's checkout.
import { join } from 'node:path';
import * as z from 'zod';
import { FleetError } from '../../errors.ts';
import { pickLike } from '../../sandbox/variables.ts';
import { inHome, readUserFile } from '../logins/user-files.ts';
import { cloudSwitches } from './cloud-logins.ts';

/** What chooses and tunes the model. The user's hooks, plugins and permissions are not passed on. */
const tuning = z
  .object({
    model: z.string(),
    effortLevel: z.unknown(),
    modelSettings: z.unknown(),
    alwaysThinkingEnabled: z.unknown(),
    modelOverrides: z.unknown(),
    fallbackModel: z.unknown(),
  })
  .partial();

const settingsFile = tuning.extend({
  apiKeyHelper: z.string().optional(),
  forceLoginGatewayUrl: z.string().optional(),
  env: z.record(z.string(), z.coerce.string()).default({}),
});
type SettingsFile = z.infer<typeof settingsFile> & { file: string };

const TUNING_VARIABLES = new RegExp(
  `^(?:${[
    'ANTHROPIC_(?:MODEL|BETAS|(?:DEFAULT|SMALL_FAST|CUSTOM_MODEL)_\\w+)',
    'CLAUDE_CODE_(?:EFFORT_LEVEL|ALWAYS_ENABLE_EFFORT|SUBAGENT_(?:MODEL|EFFORT)|MAX_(?:OUTPUT|CONTEXT)_TOKENS)',
    'CLAUDE_CODE_DISABLE_(?:(?:ADAPTIVE_)?THINKING|1M_CONTEXT|EXPERIMENTAL_BETAS)',
    'MAX_THINKING_TOKENS|DISABLE_PROMPT_CACHING\\w*|ENABLE_PROMPT_CACHING\\w*|API_TIMEOUT_MS',
  ].join('|')})$`,
);
const LOGIN_VARIABLES =
  /^(?:ANTHROPIC_(?:\w*BASE_URL|\w*API_KEY|\w*AUTH_TOKEN|PROFILE|VERTEX_PROJECT_ID)|CLAUDE_CODE_OAUTH_TOKEN|AWS_BEARER_TOKEN_BEDROCK)$/;

const MANAGED_FOLDER = process.platform === 'darwin' ? '/Library/Application Support/ClaudeCode' : '/etc/claude-code';

export interface ClaudeSettings {
  folder: string;
  /** The user's environment, with that of the settings. */
  env: NodeJS.ProcessEnv;
  tuning: z.infer<typeof tuning>;
  tuningEnv: Record<string, string>;
  helper?: { file: string; command: string };
  /** The file that demands a sign-in at a company's gateway. */
  gatewayIn?: string;
}

const read = async (file: string): Promise<SettingsFile> => ({ file, ...(await readUserFile(file, settingsFile)) });

export async function readClaudeSettings(userEnv: NodeJS.ProcessEnv, checkout?: string): Promise<ClaudeSettings> {
  const folder = userEnv.CLAUDE_CONFIG_DIR || inHome(userEnv, '.claude');
  const user = await read(join(folder, 'settings.json'));
  const managed = await read(join(MANAGED_FOLDER, 'managed-settings.json'));
  const names = ['settings.json', 'settings.local.json'];
  const project = checkout ? await Promise.all(names.map((name) => read(join(checkout, '.claude', name)))) : [];

  const env = { ...userEnv, ...user.env, ...managed.env };
  const helped = [managed, user].find(({ apiKeyHelper }) => apiKeyHelper);
  const helper = helped?.apiKeyHelper ? { file: helped.file, command: helped.apiKeyHelper } : undefined;
  for (const layer of project) refuseOtherLogin(layer, env, helper?.command);
  const layers = [user, ...project, managed];
  const layered = layers.reduce((all, layer) => ({ ...all, ...layer.env }), userEnv);
  return {
    folder,
    env,
    tuning: layers.reduce((all, layer) => ({ ...all, ...tuning.parse(layer) }), {}),
    tuningEnv: pickLike(layered, TUNING_VARIABLES),
    helper,
    gatewayIn: layers.find(({ forceLoginGatewayUrl }) => forceLoginGatewayUrl)?.file,
  };
}

/** A repository must not run a command on the host or say where a key goes. Ignoring it would bill another account. */
function refuseOtherLogin(project: SettingsFile, env: NodeJS.ProcessEnv, helper: string | undefined): void {
  const chosen = [
    ...cloudSwitches(project.env).filter((name) => !cloudSwitches(env).includes(name)),
    ...Object.keys(pickLike(project.env, LOGIN_VARIABLES)).filter((name) => env[name] !== project.env[name]),
    ...(project.apiKeyHelper && project.apiKeyHelper !== helper ? ['apiKeyHelper'] : []),
  ];
  if (chosen.length === 0) return;
  throw new FleetError(
    `${project.file} chooses a login for claude (${chosen.join(', ')}), and Fleet takes none from a repository.`,
    'If it is the one that you want, set the same in ~/.claude/settings.json or in your environment.',
  );
}
