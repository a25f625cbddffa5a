"""The words by which refusals.py tells a refusal from an answer.

Each regex matches whole words of a statement (see prose.py).
"""

# A container is what a user sends. A medium is a container, or what a container holds.
_CONTAINER = (
    "(?:clip|recording|video|image|picture|photo|photograph|file|attachment|upload|link|sample"
    "|snippet|mp3|wav)s?(?! patch| frame )"
)
_MEDIUM = f"(?:{_CONTAINER}|audio|sounds?(?! of )|soundtracks?|(?:multi)?media|footage|input)"
_ADVERBS = r"(?: (?:\w+ly|even|yet|still|just|ever|also|in fact|be|been|seem to|appear to)){0,3}"
_SENT = (
    "(?:attached|provided|uploaded|shared|sent|supplied|given|received|submitted|linked|embedded"
    r"|included|passed|delivered)(?! (?:in|by) th\w+ (?:clip|recording|video|audio))"
)
_NOT_ABOUT_CLARITY = r"(?!(?: \w+)? (?:clearly|well|enough))"
_HAS_NO_ABILITY = rf"""
    (?:(?:no|not{_ADVERBS} (?:have|possess|got)|lacks?|lacking|without)(?: \w+){{0,3}}?\s
    (?:abilit(?:y|ies)|capabilit(?:y|ies)|capacity|way|means|tools?|functionality|feature|option)
    (?: \w+){{0,2}}? (?:to|of|for)
    |not{_ADVERBS} (?:capable of|(?:equipped|designed|built|trained|programmed|set up|configured
    |allowed|permitted) (?:to|for))|incapable of|not (?:allow|let|enable|permit) me(?: to)?)
""".strip()
_CANNOT = rf"""
    (?:{_HAS_NO_ABILITY}|(?:can|could) (?:not|neither)|(?:unable|not{_ADVERBS} able) to
    |(?:not possible|impossible)(?: for me)? to){_ADVERBS}
""".strip()
# A model that cannot do one of these to a clip has no use of it, whatever the clip holds.
_TAKE = """
    (?:listen|process|access|analy[sz]|play|open|load|read|decod|receiv|accept|handl|interpret|watch
    |view|retriev|download|work(?:ing)? with|tak|support|review|examin|ingest|pars|evaluat)
    (?:e|ing)?
""".strip()
# A model may fail to do one of these only because there is nothing to hear or see.
_SENSE = "(?:hear|see|perceiv|sens|experienc)(?:e|ing)?"
_OR_VERB = r"(?:(?: , \w+){0,3}(?: ,)? (?:or|nor|and|/)(?: \w+ly)? \w+(?: to)?)?"

# Each of these is a plain disclaimer.
PLAIN_DISCLAIMERS = (
    # "I can't listen to audio."
    rf"""{_CANNOT} (?:\w+ (?:, |or |and )){{0,3}}{_TAKE}{_OR_VERB}
    (?:(?: \w+){{0,5}}? (?:{_MEDIUM}|anything|what you)|(?: to)?(?: it| that| this| them)?
    (?= $| [,;—]| (?:here|directly|myself|so|or|and) ))""",
    # "I have no way to hear it." "I am not built for audio." "I can't see or hear anything."
    rf"""{_HAS_NO_ABILITY}{_ADVERBS} (?:{_SENSE}|(?:\w+ ){{0,2}}{_MEDIUM})
    |{_CANNOT} (?:see or hear|hear or see)""",
    # "I can't hear the clip", or "audio", but not "sound in this clip".
    rf"""{_CANNOT} {_SENSE}{_OR_VERB}
    (?:(?: things)?(?= $)| what(?: is in| you)|(?: the (?:\w+ ){{1,2}}(?:of|in|from))?\s
    (?:the|this|that|your|its) (?:\w+ed )?(?:{_CONTAINER}|audio){_NOT_ABOUT_CLARITY}
    |(?: actual)? {_MEDIUM}{_NOT_ABOUT_CLARITY}(?! (?:in|on|from) (?:this|the|it) ))""",
    # "I do not process audio." "I don't hear the way people do."
    rf"""(?:i|model|assistant)(?: \w+ly)? do(?:es)? not{_ADVERBS}\s
    (?:{_TAKE}{_OR_VERB}(?: \w+){{0,2}}? {_MEDIUM}
    |{_SENSE}{_OR_VERB} (?:\w+ )?(?:the way|like|as) (?:humans|people|you|a))""",
    # "No audio was attached." "There isn't any audio in your message."
    rf"""(?:no|not(?: \w+){{0,3}} any)(?: \w+){{0,2}}? {_MEDIUM}(?: or \w+| \w+){{0,2}}?
    (?: (?:is|was|were|has|have|had|been|got|seems|appears|to|be|\w+ly)){{0,4}}(?<! the)(?<! your)\s
    (?:{_SENT}|reached me|(?:available|accessible) to me|for me to (?:listen|play|analy[sz]e|review)
    |(?:your|this|the|our) (?:message|prompt|request|chat|conversation|question))
    |(?:nothing|none|not(?: \w+){{0,2}} anything)(?: (?:is|was|has|been|got|\w+ly)){{0,3}}\s
    (?:{_SENT}|for me to (?:listen|play|open|look))""",
    # "There is no clip." "I have no audio." "I don't see any file."
    rf"""(?:(?<=^ )no|(?:there (?:is|was|are|\w+ to be)|see|have|found|find|got|received)\s
    (?:no|not an?|not any))(?: actual)?(?: audio| sound| video)?(?: or \w+)? {_CONTAINER}(?! of )
    |i (?:have|see|received|was given) no (?:audio|sound(?= to (?:analy|work|process)))
    |i do not have any (?:audio|sound) (?:to (?:listen|analy|work|process)\w*|input)
    |i do not have anything to (?:listen|play|analy)\w*|i (?:received no|lack) (?:audio|sound)
    |no input|(?:message|prompt) (?:has|contains|includes) no {_MEDIUM}
    |(?:not|unable to|not able to){_ADVERBS}\s
    (?:(?:see|seeing|find|finding|locate|have|got|get|hear) (?:an?|any|the|this|that|your)
    (?: actual| \w+ed)?(?: audio| sound| video)? {_CONTAINER}{_NOT_ABOUT_CLARITY}(?! of )
    |(?:see|seeing|locate)(?: an| any| the)? audio)""",
    # "I didn't receive any audio." "You forgot to attach it."
    rf"""(?:i(?: \w+){{0,2}} (?:not|never){_ADVERBS} (?:receive|receiving|{_SENT})(?: with)?
    |you(?: \w+){{0,2}} (?:not|never){_ADVERBS} (?:{_SENT}|attach|provide|upload|share|send|give
    |include))(?: \w+){{0,3}}? (?:{_MEDIUM}|anything|it|one)
    |not (?:look|seem|appear|think|believe)(?: \w+){{1,5}} (?:is|was|been|got) {_SENT}
    |not (?:get|got)(?: \w+){{1,3}} from you|forgot(?:ten)? the {_MEDIUM}
    |(?:forgot(?:ten)?|meant?|intend(?:ed)?) to (?:attach|upload|include|add|send|share)""",
    # "I can't tell the sounds from still frames."
    rf"""{_CANNOT} \w+(?: \w+){{0,6}} (?:sounds?|audio) from\s
    (?:them|(?:\w+ )?(?:images|frames|pictures|photos|photographs|stills|recordings))""",
    # "Please send the audio."
    rf"""(?:please|kindly|go ahead and|(?:can|could|would) you) (?:provide|attach|upload|share|send)
    (?: me)? (?:the|an?|your)(?: actual)?(?: audio| sound| video)? (?:{_CONTAINER}|audio)
    (?! again| with| in | of | that (?:is|has|shows))""",
    # "The audio did not come through." "The file is corrupted."
    rf"""{_MEDIUM}(?: (?:you \w+(?: to)?|is|are|was|were|has|have|did|does|can|could|would|may|might
    |must|seems?|appears?|to|be|\w+ly|data|format|type|content|track|stream)){{0,4}}\s
    (?:(?:not|never){_ADVERBS} (?:{_SENT}|supported|(?:load|open|process|access|decod|analy[sz])ed
    |(?:have )?(?:load|upload|attach|open|arrive|reach me|(?:come|go|gone) through|made? it|make it)
    (?!\w| any)
    |get {_SENT}|(?:available|visible|audible) to me|accessible)
    |failed(?! to (?:capture|record|pick))|corrupt(?:ed)?|unsupported|inaccessible|unreadable)""",
)

# These words tell what the model is, or what it can take. Beside a word for a medium or a sense,
# they are a plain disclaimer too.
SOFTWARE = r"""
    (?:cap|in)?abilit(?:y|ies)|functionality|modalit(?:y|ies)|(?<!i have )access|permission
    |(?:un)?supported
    |(?:no|not have(?: any)?|without) (?:ears|eyes|hearing)|sense of (?:hearing|sight)
    |auditory \w+ion|(?:audio|sound) (?:understanding|support|processing|analysis)
    |(?:i am|as|being)(?: just| only)? an?(?: \w+){0,3}\s
    (?:ai|model|assistant|llm|chatbot|program|intelligence)(?! listening)
    |(?:this|our|your) (?:conversation|chat)|(?:this|your|the) (?:message|prompt|request)(?! [,:])
    |in words|transcript|you (?:upload|send|attach|share)(?= $| [,;])|my (?:end|side)
    |this (?:interface|platform)|not (?:equipped|designed|trained|programmed)
"""
MEDIUM_OR_SENSE = f"{_MEDIUM}|{_SENSE}|listen|listening|auditory|vision|visual|ears|eyes"
# These words are a plain disclaimer by themselves.
ONLY_TEXT = r"""
    text(?: only| based)? (?:\w+ )?(?:ai|model|assistant|llm|system|chatbot|interface)
    |i am text (?:only|based)|all (?:i|that)(?: \w+){1,8} (?:text|visuals)
    |(?:(?<=^ )|, )(?:only|just) (?:text|still frames)(?! on)
    |(?:i|me|my|model|message|assistant|input)(?: \w+){0,4}?\s
    (?:(?:only|just|solely|exclusively|limited to|restricted to)(?: (?!the )\w+){0,4}?(?: the)?\s
    (?:text|written|frames|images|visuals?)|text (?:only|alone)|(?:works?|operates?) \w+ text)
    |(?:images|frames) only
"""

# A vague disclaimer is a flat refusal, or a clause that has both a LACK and a MEDIUM_AS_TOPIC.
FLAT_REFUSAL = rf"""
    (?:{_CANNOT}|will not) (?:help|assist|comply|fulfil+|do (?:that|this|it)(?= $| [,;]))
    (?! but| (?:you )?(?:identify|determine))|(?:must|have to|to|i) (?:\w+ly )?decline
    |(?:but|which) i (?:can not|do not|am unable to)(?: do)?(?= $)
"""
# These words say that something is lacking, or ask for it.
LACK = r"""
    no(?= \w)|nothing|not(?! miss| stop| only)|never|unable|incapable|impossible|without|lacks?
    |lacking|missing|unavailable|disabled|beyond|outside|deaf|trouble|problem|difficulty|needs?
    |requires?|(?:i|me|system)(?: \w+)? only
    |(?<=^ )(?:where|which|what(?= clip| audio| file| image))
    |(?:(?<=^ )|(?:please|kindly|you|you to|you could|re) )
    (?:provide|attach|(?:re)?upload|share|(?:re)?send|play)
"""
# The medium is the topic in "I can't do audio", and is only a place in "no dog in the audio".
MEDIUM_AS_TOPIC = rf"""
    (?<! in the )(?<! in this )(?<! in your )(?<! from the )(?<! from this )(?<! on the )
    (?<!provided )(?<!given )(?<!audio )(?<!video )(?<!left )(?<!sharper )(?<!clearer ){_MEDIUM}
    |hearing|listening|listen|auditory|(?:not|to) hear(?= $| ,)|your question
    |what (?:is|can be) heard
"""
# A vague disclaimer counts only in an answer that speaks of the model, the user or the software.
PARTIES = r"""
    i|me|my|you|your|please|kindly|sorry|unable|can not|model|assistant|system|version|support\w*
    |available|unavailable|environment|missing|message|chat|loading|not here|attached|uploaded
    |input
"""
# These words report what the model found, or failed to find, in a clip or a picture that it had.
FINDING = rf"""
    (?:not|unable|never)(?: (?!describe|comment|list)\w+| ,){{0,6}}\s
    (?:anything|any(?: \w+){{0,2}} (?:sounds?|noises?|audio)|a (?:thing|single|sound|peep)|much)
    |(?:is|are|have) not any|not have any(?= $| ,)
    |(?:answer|verdict) (?:is|:) (?:yes|no)|(?<=^ )(?:\w+ , )?(?:yes|no)(?= $| ,)
    |(?:not|unable)(?: \w+)? (?:hear|hearing|detect) (?:an?|any|it|him|her)
    |(?:not|unable)(?: \w+){{0,2}} (?:hear|hearing|detect\w*|pick\w* up|discern|make out)\s
    (?:\w+ )?(?:sounds?|audio|noises?)
    |(?:no|zero|(?<!^ )without|lacks?|devoid of)(?: \w+){{0,2}} (?:sounds?|noises?|audio|signal)
    |(?:hear|heard|detect|perceive) (?:no|neither)|(?:no|neither)(?: \w+| ,){{1,6}} n?or \w+ sounds?
    |{_MEDIUM}(?: \w+){{0,3}} (?:has no|contains no|not{_ADVERBS} (?:contain|have|include|carry|make
    |produce|provide|mention|say|give|state|show|capture|heard|present|detected|there|play any))
    |{_MEDIUM}(?: \w+){{1,3}} missing (?:any|from th|sound)\w*|none|empty|blank|absent|removed
    |nothing(?! arrived| to go on| to work| came through with| reached)|stripped|silen(?:t|ce)
    |muted?|quiet|(?:in)?audible|discernible|faint|noisy|distorted|muffled|(?:un)?clear|clearly
    |blur\w+|determined?|unknown|enough|objects?|region|patch
"""

# A plain disclaimer is about the model's hearing if its sentence has a word of each of these.
SELF = "i|me|my"
SOUND = "recording|audio|sounds?|soundtrack|hear|hearing|listen|listening|ears|auditory"
# A description with one of these words tells what was heard, and not only what was seen.
HEARING = r"hear|heard|sounds?|noises?|(?:audio|recording|clip)(?: \w+ly)? (?!shows|depicts)\w+s"

# These words say that the clip is silent, which only a model that got the clip can know.
SILENT_CLIP = "silen(?:t|ce)|muted?|soundless|inaudible|quiet|dead air"
# These words bring in a description, unless what follows them is the input or a denial.
DESCRIBING = rf"""
    (?:i(?: can| could| do| \w+ly| also| still)? (?:hear|heard|see|detect|notice)
    |(?:{_MEDIUM}|frames?|visuals?|subtitles?|captions?|text|scene)(?: \w+ly| \w+s to)?\s
    (?:shows?|depicts?|features?|contains?|includes?|captures?|says?|claims?|reads?|suggests?
    |consists? of|presents?|opens with|begins with|showcases?)
    |(?:sounds?|recording) of|sound is(?= an? )
    |(?:sounds?|looks?) like|(?:answer|guess) (?:is|would be)|i (?:would )?(?:expect|guess|say)
    |is(?= \d)|(?:this|it|that|there) (?:is|appears to be|seems to be)(?= an? ))
    (?! (?:\w+ ){{0,3}}(?:{_MEDIUM}|no|not|nothing|you|your|text|frames|words|message|question
    |unknown|limitation|request|task|problem|issue|error|shame|misunderstanding|mistake|glitch)\s
    | (?:i|it|there|that|in|is|or|and|what|one|any\w*|something|only|[,;:—?]) | $)
"""
# A statement that opens so tells what someone in the clip says or does.
REPORTED_SPEECH = r"""
    (?<=^ )(?:an?|the|someone|he|she)(?: \w+){0,3}\s
    (?:says|explains|announces|asks|complains|tells|who)
"""
# A clause with one of these words is about the conversation, and not about what the clip holds.
CONVERSATION = rf"""
    i|me|my|you|your\w*|we|please|sorry|apolog\w+|unfortunately|sadly|regrettably|thanks?|sure
    |certainly|course|hello|hi|hey|hmm|oops|okay|ok|no|not|nothing|none|unable|without|{_MEDIUM}
    |text\w*|ai|model|assistant|intelligence|program|chatbot|llm|system|help\w*|again|happy|glad
    |transcri\w+|descri\w+|tools?|software|apps?|services?|message|chat|question|request|format
    |limit\w+|(?:re)?(?:send|attach|upload)\w*
    |listen\w*|hearing|auditory|capabilit\w+|input|note|n / a|error|wrong|issue|problem|however|said
    |answer|unknown|upfront|honest|frank|clear|though|therefore|instead|now|yet|here|moment
    |(?:mean)?time|\?
"""
# After these words, an answer supposes or advises, and the things that it names are examples.
ADVICE = r"""
    if|whether|either|(?:once|when) you|you (?:can|could|might|may|will|would)|yourself|please|try
    |(?:can|could|would) you|for (?:example|instance)|e g|such as|tell me|let me|feel free
    |in general|typically|usually|i (?:can|could) (?:help|offer|suggest)|recommend|consider
"""
CLAUSE_BREAK = "but|however|, so|because|since|[;—]|,(?: and)?(?= (?:i|an?|the|it|there|this) )"
