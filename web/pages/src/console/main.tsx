import "uplot/dist/uPlot.min.css";
import "./console.css";

import { parseQuery } from "../shared/address";
import { mount } from "../shared/brand";
import { resumeSession } from "./session";
import { Shell } from "./shell";
import { SetPassword, SignIn } from "./sign-in";

// An address that differs only after the `#` loads nothing by itself.
addEventListener("hashchange", () => location.reload());

const { setup } = parseQuery(location.hash);
if (setup) mount(<SetPassword code={setup} />);
else mount(resumeSession() ? <Shell /> : <SignIn />);
