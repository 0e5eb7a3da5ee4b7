import { render } from 'preact';
import { App } from './app.tsx';
import { takeToken } from './client.ts';
import { currentRoute } from './route.ts';

function show(): void {
  takeToken();
  render(<App route={currentRoute()} />, document.body);
}

show();
addEventListener('hashchange', show);
