// pip, uv and Poetry.
import { join } from 'node:path';
import { parse, stringify } from 'smol-toml';
import { type Collector, pickKeys } from './collector.ts';

const PIP_KEY = /^((extra-)?index-url|no-index|find-links|trusted-host|cert|(default-)?timeout|retries)$/;
const UV_KEY = /^(index|(extra-)?index-url|index-strategy|find-links|allow-insecure-host|native-tls|exclude-newer)$/;

export async function pythonSettings(collector: Collector): Promise<void> {
  await pipConf(collector);
  const uvFile = collector.userEnv.UV_CONFIG_FILE || join(collector.configHome, 'uv/uv.toml');
  const uv = pickKeys(await collector.readTable(uvFile, parse), UV_KEY);
  collector.setFile('.config/uv/uv.toml', stringify(uv), uv);
  collector.copyVariables(/^PIP_((EXTRA_)?INDEX_URL|NO_INDEX|FIND_LINKS|TRUSTED_HOST|(DEFAULT_)?TIMEOUT|RETRIES)$/);
  collector.copyVariables(/^UV_((DEFAULT_|EXTRA_)?INDEX(_\w+)?|FIND_LINKS|INSECURE_HOST|NATIVE_TLS|HTTP_TIMEOUT)$/);
  collector.copyVariables(/^POETRY_HTTP_BASIC_\w+$/);
}

async function pipConf(collector: Collector): Promise<void> {
  const { home, configHome, userEnv } = collector;
  const settings: Record<string, string> = {};
  for (const file of [join(home, '.pip/pip.conf'), join(configHome, 'pip/pip.conf'), userEnv.PIP_CONFIG_FILE]) {
    const text = file ? (await collector.read(file)).replace(/^[ \t]*[#;].*\n?/gm, '') : '';
    for (const section of ['global', 'install']) {
      const body = text.split(/^(?=\[)/m).find((part) => part.startsWith(`[${section}]`)) ?? '';
      // A value goes on over the lines that are indented further than its key.
      for (const [, , name = '', value = ''] of body.matchAll(/^([ \t]*)([\w-]+)[ \t]*[=:](.*(?:\n\1[ \t]+.*)*)/gm)) {
        const key = name.replaceAll('_', '-').toLowerCase();
        if (PIP_KEY.test(key)) settings[key] = value.trim().replace(/\s*\n\s*/g, ' ');
      }
    }
  }
  if (settings.cert) settings.cert = `~/${await collector.copyCertificates(settings.cert, 'pip')}`;
  const lines = Object.entries(settings).map(([key, value]) => `${key} = ${value}\n`);
  collector.setFile('.config/pip/pip.conf', `[global]\n${lines.join('')}`, settings);
}
