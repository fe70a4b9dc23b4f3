// Only compiled: the hosts' official typings must fit what the adapter asks of them.

import { miniProgram } from "../../src/index.js";

miniProgram(wx);
miniProgram(uni);
