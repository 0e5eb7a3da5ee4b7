import { render } from 'preact';
import { App } from './app.tsx';
import { takeToken } from './client.ts';
import { currentRoute } from './route.ts';
import { watchInput } from './stray-input.ts';

function show(): void {
  takeToken();
  render(<App route={currentRoute()} />, document.body);
}

watchInput();
show();
addEventListener('hashchange', show);
