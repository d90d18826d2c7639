"""What is said of each scale, in the window, the report and the workbook. Braces mark what the speaker fills in."""

from dataclasses import dataclass, replace

POINTS_TO_DOUBLE = 20


@dataclass(frozen=True, kw_only=True)
class ScaleWords:
    """The defaults are for a scale whose predictions are in the target's own units."""

    setting: str
    amount: str  # What an amount is called, as a heading.
    combining: str
    after_start: str
    reading_rules: str
    reading_card: str
    reading_cells: str
    reading_slopes: str = ""  # What more the card needs if it has any.
    # What is predicted, in the middle of a sentence.
    of_column: str = "{column}"
    of_answer: str = "rate at which {column} is {answer}"
    article: str = ""
    output: str = "{name}"  # The same, where there is room for only a word or two.
    of_yes_no: str = "Each prediction is a chance."
    centre: str = "typical prediction"  # That at the mean score, which only in amounts is the mean prediction.
    mean: str = "Average {title}"
    means_by_rule: str = "{title} averages {inside} where the rule holds, and {outside} elsewhere."
    cut_off: str = "rows with a prediction of at least {least}"


IN_AMOUNTS = ScaleWords(
    setting="As amounts that add",
    amount="Amount",
    combining="The rules' amounts add up.",
    after_start="{title} starts here. Each rule that holds adds its amount.",
    reading_rules="Take the start, and add every rule that applies.",
    reading_card="Take the start, find the band that fits in each block, and add up their effects.",
    reading_cells="A row's prediction is the start, plus what each rule adds to it.",
    of_yes_no="Each prediction is an estimated rate, and can stray below 0 or above 1.",
    centre="average prediction",
)
IN_PERCENTAGES = ScaleWords(
    setting="As percentages that multiply",
    amount="Factor",
    combining="The rules' percentages multiply.",
    after_start="{title} starts here. Each rule that holds moves it by its percentage.",
    reading_rules="Take the start, and change it by the percentage of every rule that applies, one after another.",
    reading_card="Take the start, find the band that fits in each block, and apply their percentages in turn.",
    reading_slopes="A percentage “for each” compounds: +10% for each of two steps is +21%.",
    reading_cells="A row's prediction is the start, times the factor that each rule gives it. A factor of 1.15 is "
    "+15%.",
)
IN_POINTS = ScaleWords(
    setting="As points that give a chance",
    amount="Points",
    combining="The rules' points add up, and the total gives the chance.",
    after_start="to start. Add each rule that holds; the total gives the {phrase}.",
    reading_rules="Take the start, and add the points of every rule that applies. The total gives the chance.",
    reading_card="Take the start, find the band that fits in each block, and add up their points. The total gives the "
    "chance.",
    reading_cells="A row's points are the start, plus what each rule adds. No points is an even chance, and every "
    f"{POINTS_TO_DOUBLE} more double the odds.",
    of_column="chance of {column}",
    of_answer="chance that {column} is {answer}",
    article="the ",
    output="Chance",
    mean="{title}",  # A chance is an average already.
    means_by_rule="{title}: {inside} where the rule holds, and {outside} elsewhere.",
    cut_off="rows with a chance of at least {least}",
)
_MOST_POINTS = (
    f"The answer with most points is the likeliest, and each {POINTS_TO_DOUBLE} ahead make it twice as likely."
)
IN_POINTS_BY_ANSWER = replace(
    IN_POINTS,
    after_start="Start, and add each rule that holds. Most points is likeliest.",
    reading_rules=f"For each answer, take its start and add its points from every rule that applies. {_MOST_POINTS}",
    reading_card=f"For each answer, take its start and add the band that fits in each block. {_MOST_POINTS}",
    reading_slopes="“Per” counts along the band from where it starts.",
    reading_cells=f"An answer's points are its start, plus what each rule gives it. {_MOST_POINTS}",
)
