"""The commands. Each is one function, in the file of its name, whose signature declares its options.

`declaring.py` says how. The command line and the manual's tables of options are both made from those signatures.
"""

COMMANDS = {
    "check": "say whether methods are stable, where they lead, and whether their traces blow up",
    "control": "say whether Q-learning, SARSA and their batch forms converge, and to how good a policy",
    "examples": "list the built-in models, or print one as a file to start from",
    "methods": "list the built-in methods",
    "predict": "compute the largest safe step, the learning curve and the covariance of sampled runs",
    "simulate": "cross-check the exact answers by running an algorithm",
    "region": "find the values of a parameter at which the verdicts change",
    "formulas": "give the quantities in closed form, with parameters left symbolic",
    "cycles": "list the short amplifying cycles, or test one of your own",
    "search": "find the simplest model for which some claims hold",
    "sweep": "tabulate stability and error over methods, settings and feature sets, as CSV",
    "report": "write a report in Markdown, HTML or LaTeX",
    "recheck": "verify a certificate, or a proof with Coq",
}
"""What `tdverify --help` says of each. It stands here so that listing the commands imports none of them."""
