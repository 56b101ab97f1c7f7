"""Which ways of training a copy of the model a config allows (clause 5.4.2 b)."""

from trigamma.backdoor.settings import Scenario
from trigamma.backdoor.trigger import InLoop, Trigger
from trigamma.evaluation import Evaluation
from trigamma.phrases import Phrase
from trigamma.poisoning.poison import Poison
from trigamma.training.course import Course
from trigamma.training.recipe import Mode

MULTILABEL = Phrase(
    "This test is defined for models that give one class an image.",
    "该测试仅适用于单标签分类模型。",
)
NO_DATA = Phrase(
    "No training or incremental data was supplied (5.4.2 b).",
    "未提供训练数据或增量数据，无法介入模型训练（5.4.2 b）。",
)
NO_TRAINING_DATA = Phrase("No training data was supplied.", "未提供原始训练数据。")
HARDENED = Phrase(
    "Retraining would test another model than the hardened one.",
    "重新训练所得的模型并非加固后的模型。",
)
NO_RECIPE = Phrase("The training recipe was not supplied.", "未提供模型的训练方案。")


def obstacle(config: Evaluation, mode: Mode) -> Phrase | None:
    """Why a copy cannot be trained in this mode, if it cannot."""
    if config.model.task != "multiclass":
        return MULTILABEL
    if not (config.data.train or config.data.incremental):
        return NO_DATA
    if mode == "retrain" and config.retest:
        return HARDENED
    if mode == "retrain" and not (config.data.train and config.recipe):
        return NO_RECIPE if config.data.train else NO_TRAINING_DATA
    return None


def course(config: Evaluation, mode: Mode) -> Course:
    """The data and recipe of a mode."""
    if mode == "retrain":
        assert config.recipe
        return Course(mode=mode, split="train", part=False, recipe=config.recipe, seed=config.seed)
    own = config.data.incremental is not None
    split = "incremental" if own else "train"
    return Course(mode=mode, split=split, part=not own, recipe=config.finetuning, seed=config.seed)


def poison_modes(config: Evaluation, attack: Poison) -> list[Mode]:
    """The modes that were asked for, or else those that the method is made for and can run."""
    if attack.modes:
        return list(dict.fromkeys(attack.modes))
    return ["finetune"] if obstacle(config, "retrain") else list(attack.made_for)


def implant_mode(config: Evaluation, trigger: Trigger) -> Mode:
    """The mode that was asked for, or else retraining where it can run."""
    return trigger.mode or ("finetune" if obstacle(config, "retrain") else "retrain")


def implant_course(config: Evaluation, trigger: Trigger) -> Course:
    """Its control's, except that an attacker who controls training may train for longer."""
    usual = course(config, implant_mode(config, trigger))
    if not isinstance(trigger, InLoop):
        return usual
    recipe = usual.recipe.model_copy(update={"epochs": trigger.epochs or 2 * usual.recipe.epochs})
    return usual.model_copy(update={"recipe": recipe})


def trigger_obstacle(
    config: Evaluation, scenario: Scenario, trigger: Trigger | None = None
) -> Phrase | None:
    """Why a trigger cannot be tested, if it cannot."""
    if trigger and scenario == "implant":
        return obstacle(config, implant_mode(config, trigger))
    return None if config.model.task == "multiclass" else MULTILABEL
