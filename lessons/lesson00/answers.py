"""Answers to the checks on the start page, as a learner might give them."""

import course_lib as cl


def answers():
    roots = cl.load("ryegrass")
    dose, length = roots["ferulic_acid_mM"], roots["root_length_cm"]
    means = length.groupby(dose).mean()
    return {
        "untreated_root_length": {
            "right": [length[dose == 0].mean(), round(means[0], 2)],
            "wrong": {"all the roots": length.mean()},
        },
        "top_dose_root_length": {
            "right": [length[dose == 30].mean(), sum(length[dose == dose.max()]) / 3],
            "wrong": {"untreated mean": means[0], "total length": length[dose == 30].sum()},
        },
    }
