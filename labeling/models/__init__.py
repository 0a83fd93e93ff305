"""Import from the modules, never from here: the judge may reach cases and rubrics, but no label.

Django finds the models through `LabelingConfig.import_models`.
"""
