"""The floor for a slider: the same dashboard, whose callbacks return a table made beforehand."""

from itertools import count

from veilflow.components.pages import Page

SCRIPT = "from benchmarks import fixed_answers; fixed_answers.serve()"


def serve():
    """A tab gets its first finished answer again and again, changed so that it is drawn again."""
    from veilflow.cli import main

    computed, answers, numbers = Page._answer, {}, count()

    def fixed(page, sent, workspace):
        view = answers.get(sent["tab"])
        if view is None:
            view = computed(page, sent, workspace)
            if "again" not in view:
                answers[sent["tab"]] = view
            return view
        table = max(view["html"], key=lambda part: len(view["html"][part]))
        return {"html": {table: f"{view['html'][table]}<!--{next(numbers)}-->"}, "set": {}}

    Page._answer = fixed
    main()
