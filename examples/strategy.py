"""A strategy is a function of what you see and what you may do.

Run this file, or try `certamen benchmark pentagram examples/strategy.py:finisher heuristic`.
"""

import certamen


def finisher(view, legal):
    if "apply" in legal:
        return "apply" if view.me.wounds else "carry"
    if view.advantage > 0 or view.foe.levels == 1:
        return f"aggression:{view.max_aggression}"  # with any card, evenly
    return None  # as the heuristic would


if __name__ == "__main__":
    print(f"Exploitability: {certamen.exploit('pentagram:short', finisher).exploitability:.3f}")
