export type ProgressListener = (line: string) => void;

/** One way to get a tool. */
export interface ToolSource {
  /** Completes "Installing jj 0.40.0 from …". */
  name: string;
  /** Creates the folder `prefix`, with the program in its `bin`. */
  install(prefix: string, progress: ProgressListener): Promise<void>;
}
