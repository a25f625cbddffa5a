r"""Every cue of the sound and object matchers, with an example and a counter-example.

A row is `kind: name`, a regex for whole words of a statement (prose.py), and two cases. The first
case needs this row, and a test shows that it fails without it. The second is close, and goes the
other way. A case is + or -, a label, and a text: the sound is reported or not, or the [object] is
offered or not. The code that uses a kind says how far it reaches. In a regex, line breaks are only
for the reader, \s stands for a space at the end of a line, and AUX for an auxiliary verb.
"""

import re
from typing import NamedTuple

AUXILIARY = (
    "is|are|was|were|be|been|being|am|can|could|may|might|will|would|do|does|did|ha[sd]|have"
)

_TABLE = r"""
# Negation, of sounds and objects alike. It cancels what follows it.

negation: plain
    no|not|non|never|without|neither|nor|none|nothing|nobody|zero|hardly any|minus|sans
    - dog | No dog barks.
    + dog | No music, but a dog barks.
negation: lack
    lack(?:s|ed|ing)?|(?:absence|absent|devoid|bereft) of|free (?:of|from)|unaccompanied by
    |missing(?= the| any| an?)|excluding|rules? out
    - speech | The clip is free of speech.
    + speech | The clip is full of speech.
negation: failure
    listened for|unable to|fail(?:s|ed)? to
    - dog | I was unable to hear a dog.
    + dog | I was able to hear a dog.
negation: replacement
    rather than|instead of|in place of|as opposed to|contrary to|unlike|mistaken for
    - guitar | Rain instead of a guitar.
    + rain | Rain instead of a guitar.
no negation: certainty
    (?:no|without(?: a| any)?) (?:doubt|question|mistaking|denying|mistake|shortage|matter|end)
    |none other than|no less|never ending|without warning|(?:impossible|hard|difficult) not to
    + dog | There is no mistaking the dog.
    - dog | There is no sign of the dog.
no negation: not only
    not (?:only|just|merely|simply|to mention|unlike|far|long|mistaken|wrong)
    + dog | I hear not only a dog.
    - dog | I hear not even a dog.
no negation: not stopping
    (?:(?:not|never|non|no(?! stop))(?: (?!an? |the )\w+){0,2}?|without(?: \w+){0,2}?)\s
    (?:stop|ceas|paus|let(?:s|ting)? up|quit|interrupt|miss|ignor)\w*
    + dog | It does not stop barking.
    - dog | It does not start barking.
no negation: not masking
    not (?:help|drown|mask|overpower|cover|hide|obscure|interfere)\w*
    + dog | The wind does not drown out the barking.
    - dog | The clip does not contain the barking.
no negation: degree
    not(?: very| too| so| that| particularly| especially| overly)?\s
    (?:loud|clear|close|quiet|strong)\w*
    + dog | Some not very loud barking.
    - dog | There is not any barking.

# Sounds: what says that a clause is about hearing, so that looks cancel nothing in it.

hearing: the sense
    hears?|heard|hearing|listen\w*|ears?|audibl[ey]|audio|auditory|aurally|acoustically|sonic\w*
    + guitar | I hear a red guitar.
    - guitar | There is a red guitar.
hearing: a sound
    sounds?|sounding|soundtrack|soundscape|noises?|noisily|loud(?:ly)?|faint(?:ly)?
    + dog | The sound of a brown dog.
    - dog | The tail of a brown dog.
performing: music
    plays?|played|playing|melody|solo|notes?|chords?|strum\w*|tune|music|tone|timbre|pitch\w*
    |rhythm\w*|in the (?:background|distance)|distant
    + guitar | The video shows a guitar. The guitar plays a melody.
    - guitar | The video shows a guitar. The guitar has six strings.

# Sounds: doubt. It cancels what follows it, to the end of its aside.

hedge: adverb
    possibl[ey](?! to hear)|perhaps|maybe|probabl[ey]|likely|presumably|potentially|conceivably
    |seemingly|apparently|supposedly|arguably|allegedly
    - dog | A noise, possibly a dog or a fox.
    + snoring | A noise, possibly a dog or a fox, and some snoring.
hedge: modal
    might|may(?! hear| notice)|could(?!(?: \w+ly| also| still| even)?\s
    (?:not|hear|be(?: \w+ly)? heard|make out|detect|pick|identify|tell))
    - dog | It could be a dog.
    + dog | I could clearly hear a dog.
hedge: seeming
    (?:seem|appear)(?:s|ed)? (?:to|like|that)|it seems|suggest(?:s|ing|ive)?
    - dog | It seems to be a dog.
    + dog | It turns out to be a dog.
hedge: what sounds like
    (?:what|something|(?<!^ )that|which|almost|kind of|sort of|vaguely)(?: \w+)? sound(?:s|ed)? like
    - piano | I hear what sounds like rain on a piano.
    + piano | It sounds like a piano.
hedge: simile
    (?:a little|somewhat|something|almost|rather|vaguely|much|bit|sounding) like
    |(?<!sounds )(?<!sounded )like(?= an? )|(?<!s )(?<!sound )(?<!sounded )(?<!noise )like
    - rain | A patter like rain.
    + rain | Outdoor sounds like rain and wind.
hedge: likeness
    resembl\w+|reminiscent|similar to|akin to|evo[kc]\w+|imitat\w+|mimic(?:s|king)
    - dog | A man imitates a dog.
    + dog | A man and a dog.
hedge: condition
    as if|as though|whether|if|either(?! way| side)
    - dog | It is either a dog or a fox.
    + dog | Either way a dog barks.
hedge: opinion
    guess\w*|wonder(?:s|ed|ing)?|suspect|assum\w+|imagine|speculat\w+
    |i (?:think|believe|thought|suppose)|unclear|uncertain|unsure
    |(?:hard|difficult|impossible) to (?:tell|say|know|confirm)
    - dog | I think a dog barks.
    + dog | I know a dog barks.
hedge: expectation
    expect\w*|would(?! say| describe| call)|should|typically|usually|normally|used (?:as|in|for)
    - engine | One would hear an engine.
    + engine | I would say an engine runs.
hedge: offer of help
    feel free|let me know
    - speech | Rain. Feel free to ask.
    + speech | Rain. A man asks for help.
trailing doubt: afterthought
    [,(—:] (?:(?:but|though|although) )?(?:it is )?
    (?:perhaps|maybe|possibly|probably|likely|presumably|uncertain|unsure|unconfirmed|unclear
    |low confidence|not (?:sure|certain)|(?:hard|difficult) to (?:tell|say|be sure)
    |i (?:think|guess|believe|suppose)|i (?:may|might|could) be (?:wrong|mistaken)
    |i (?:can|could|am) not(?: \w+)?? (?:tell|confirm|sure|certain|say)
    (?: it| that| this| for sure)?)(?= [)?]| $)
    - dog | A dog, I think.
    + dog | A dog, probably a small one.

# Sounds: what is only said. It cancels what follows it.

quoting: a topic
    (?:talk|speak|sing|rap|complain|chat|ask|joke|song|story|lecture|poem|conversation|lyric)\w*\s
    about|about how|(?:story|myth|tale|legend|memory|memories) of
    - dog | A man talks about his dog.
    + dog | A man talks over his dog's barking.
quoting: reported speech
    (?:say|ask|explain|mention)(?:s|ing)|said|discuss(?:es|ing)
    |(?<!clip )(?<!audio )describ(?:es|ing)|(?<=and )(?:how|why)
    |(?:announc|apologi[sz]|warn|claim|complain|report|remark)\w* that
    - dog | She says that her dog barks.
    + dog | She speaks and her dog barks.
quoting: a listener
    (?:talk|speak)\w* to|calls? (?:for|to)
    - dog | A man talks to a dog.
    + speech | A man talks to a dog.
quoting: wording
    the (?:words?|phrases?)|phrases like|lyrics (?:are|go)
    |(?:sign|caption|subtitle|text|title)s? read\w*
    - rain | The caption reads rain.
    + rain | The clip has rain.

# Sounds: what is only seen. `seeing` cancels what follows it, and `seen` its subject.

seeing: a viewer
    (?:i|we|you|one|viewers?)(?: can| could| also| only| clearly| do){0,3}\s
    (?:see|saw|spot|watch|observe)
    - dog | I see a dog.
    + dog | I see a dog and hear barking.
seeing: the camera
    (?:video|footage|image|picture|scene|frame|camera|shot|screen|visual|thumbnail|photo)s?
    (?: \w+){0,2}? (?:show|depict|display|pan|zoom|focus|cut|linger|follow|reveal|portray)\w*
    |camera (?:looks|faces|tracks|sweeps|moves)|(?:scene|setting) (?:is|takes place)
    |clip (?:shows|depicts)|showing|depicting|looks like|visually|visuals|onscreen
    - dog | The video shows a dog.
    + dog | The audio shows a dog.
seeing: the screen
    (?:in|from) the (?:frame|picture|image|footage|shot|photo|visuals?)
    |on(?: the)? (?:screen|camera)|(?:is|are|be) (?:seen|shown|pictured)(?= \w+ing)
    - dog | On screen a dog barks.
    + dog | Off screen a dog barks.
seeing: a picture
    (?:close up|picture|photo|image|shot|view|footage|poster|painting|drawing|statue|model) of
    - dog | A close-up of a dog.
    + dog | A recording of a dog.
seen: visible
    (?:AUX)(?: \w+ly| also| be| just){0,3}\s
    (?:seen|visible|shown|pictured|depicted|displayed|in (?:view|frame|sight)|on ?screen)
    |appears? (?:on|in|behind|beside|near)|(?:visible|pictured)(?= (?:in|on|behind|at|near) )
    |in the (?:frame|picture|image|shot)(?= $)|on an? (?:poster|screen|sign|painting)
    |[(:] (?:seen|visible|visual|on screen)
    - dog | A dog is visible.
    + dog | A dog is audible.
unseen: not in view
    (?:no|not|never|without|nothing)(?: (?:AUX|see|seeing|\w+ly)){0,4}\s
    (?:seen|visible|shown|see|seeing|in (?:view|frame|sight)|on (?:screen|camera))
    + dog | Not visible:\n- a dog
    - dog | Not heard:\n- a dog
heard it: seen and heard
    hear (?:it|them|its|their|him|her|both)|see and hear
    |(?:and|also) (?:be )?(?:\w+ly )?(?:heard|audible|hear)(?= $| [,;]| \w+ing)
    + dog | I see a dog and hear it.
    - dog | I see a dog and hear rain.

# Sounds: looks. They cancel a thing that is merely named, and no noise of its.

holding: held or parked
    hold(?:s|ing)|carr(?:ies|ying)|wear(?:s|ing)|in front of|next to|beside
    |parked|silent|motionless|unplayed|unused
    - guitar | A man holding a guitar.
    + car_horn | A parked car honks.
looks: colour
    (?:red|orange|yellow|green|blue|purple|violet|pink|brown|black|white|gr[ae]y|gold(?:en)?|silver
    |beige|tan|cream|maroon|crimson|scarlet|teal|turquoise|navy|cyan|magenta|olive|bronze|ginger
    |colou?rful|colou?red|striped|spotted|shiny|cartoon|animated)(?! noise)
    - guitar | There is a golden guitar.
    + guitar | A golden guitar is heard.
still: at rest
    (?:is |are )?(?:sit(?:s|ting)?|(?:stand|lean|hang|rest|sleep)(?:s|ing)|lies|lying
    |asleep|parked|motionless|perched|positioned|located|curled|seated|sprawled|docked|moored)
    - dog | A dog sits on the grass.
    + dog | A dog sits and barks.

# Sounds: silence. `silent` and a denied `sounding` cancel their subject. `nothing heard` cancels
# what came before it, unless that was said to be heard, or the silence comes `later`.

silent: a state
    (?:AUX|(?:remain|stay|seem|appear|sit|stand|keep)s?|[:(—])
    (?: \w+ly| been| be| all| both| itself| also| quite){0,3}\s
    (?:silent|inaudible|muted?|absent|missing|unheard|soundless|removed|lacking|nowhere
    |(?:turned|switched) off|off(?= $| [,;]))
    |\w+ly (?:absent|missing|inaudible)|(?:remain|stay|keep)s? quiet
    - guitar | The guitar is silent.
    + guitar | The guitar is quiet.
silent: a manner
    silently|soundlessly|noiselessly|in silence|unplayed
    |(?:make|produce|emit|give)\w*(?: off)? no (?:\w+ )?(?:sound|noise)s?
    |without (?:making |producing )?(?:an? |any )?(?:sound|noise)
    |with no (?:audible |accompanying )?(?:sound|audio)(?! of| from)
    - car | A car passes silently.
    + car | A car passes slowly.
silent: a blank in a form
    [:(—] (?:none|no|false|n / a|nil|null|not)(?: heard| detected| present| audible| at all)?
    (?= $| [,;)—])
    - music | Music: none
    + music | Music: soft
denied verb: not, or maybe
    (?:(?:AUX|seems?|appears?) ){0,3}
    (not|never|may|might|could(?! be heard)|possibly|probably|(?:seems?|appears?) to)
    (?: (?:AUX|\w+ly|ever|even|also|to|seems?|appears?|out|yet|in fact|at all)){0,5}
    - dog | The dog cannot be heard.
    + dog | The barking dog is not large.
sounding: being heard
    heard|audible|present|there|detect\w*|discern\w*|pick\w* up|made out|captured|included
    |part of|involved|featured|in the (?:audio|soundtrack|mix|recording|clip)|what i hear
    - guitar | The guitar is not audible.
    + guitar | The guitar is not tuned.
sounding: making a sound
    (?:mak|produc|emit|utter)\w*(?: an?| any| much| a single)? (?:sound|noise|peep|note)s?
    |sound(?:s|ed|ing)?(?! \w+)|come through|comes? across|go(?:es|ing)? off
    |(?:play|run|strum|start|occur|happen)\w*|used|in use|turned on|switched on
    - guitar | The guitar is not played.
    + guitar | The guitar does not stop.
nothing heard: no sound
    no (?:audible |accompanying |actual )?(?:sounds?|audio)
    (?! (?:of|from an?|other|except|but|besides|apart|effects?))
    - dog | A dog barks. But there is no sound.
    + dog | A dog barks. There is no sound of traffic.
nothing heard: the listener
    (?:not|never)(?: \w+)?? hear (?:it|them|him|her|anything|any of (?:it|them)|a (?:thing|note))
    (?! (?:else|but|except|other|besides|\w+ly))|hear nothing(?! but| else| except| other)
    - guitar | A man plays a guitar, but I can't hear it.
    + guitar | A man plays a guitar, but I can't hear anything else.
nothing heard: a silent clip
    (?:it|they|audio|clip|video|soundtrack|track|footage) (?:is|are|remains?|stays?)
    (?: \w+ly)? (?:silent|inaudible|muted?)|(?:this|the|a) (?:silent|muted) (?:video|clip|footage)
    - guitar | A man strums a guitar, but the clip is silent.
    + guitar | A man strums a guitar, but the clip is short.
nothing heard: a pronoun
    (?:it|they) (?:can not be heard|(?:is|are) not (?:audible|heard)|makes? no|do(?:es)? not make)
    |(?:but|though|yet)(?: \w+){0,2} (?:not (?:audible|heard)|inaudible|silent)(?= $| [,;])
    |none of (?:it|them|these|those) (?:is|are|can be) (?:audible|heard)
    - dog | There is a dog. It cannot be heard.
    + dog | There is a dog. It cannot be seen.
nothing heard: only something else
    the only (?:audible )?(?:sound|noise|thing)s?(?: \w+){0,4}? (?:is|are)
    |all (?:i|you)(?: can| actually| really)? hear
    |(?:the|'s) (?:audio|soundtrack)(?: ,(?: \w+){1,4} ,| itself)? (?:is|contains|has|consists)\s
    (?:just|only|solely|entirely|nothing but)
    - guitar | A man strums a guitar. The only sound is rain.
    + guitar | A man strums a guitar. Another sound is rain.
nothing heard: a contrast
    (?:but|yet|however)(?: ,)? the (?:audio|soundtrack) (?:is|contains|consists|has|features|only)
    (?! also| not| muffled| noisy| poor| distorted| quiet| faint| low| a bit| very)
    |(?:but|yet|however)(?: ,)? (?:(?:what )?i (?:only|actually) hear|i hear only|what i hear)
    - guitar | A man strums a guitar, but the audio is a siren.
    + guitar | A man strums a guitar, but the audio is muffled.
later: a time
    then|after(?:wards?)?|later|thereafter|subsequently|finally|eventually|once|until|again|now
    |following (?:this|that)|from (?:there|that point)|(?:the|its) (?:rest|remainder|remaining|end)
    |(?:last|final|first|second) (?:\w+ )?(?:seconds?|half|part|moments?|portion)|for a (?:\w+ )?
    (?:moment|while|second)|briefly|in between|at first|initially|before (?:this|that|and)
    + dog | A dog barks twice. Then the audio is silent.
    - dog | A dog barks twice, but the audio is silent.
later: an exception
    otherwise|elsewhere|(?:apart|aside) from|other than|besides|beyond|except|mostly|largely
    + dog | A dog barks twice. Otherwise the clip is silent.
    - dog | A dog barks twice. However, the clip is silent.

# Sounds: headings, which cancel what is under them.

absent heading: not heard
    not|no|absent|missing|inaudible|silent|excluded|un(?:heard|detected)|ruled out
    - bus | Absent:\n- a bus
    + bus | Present:\n- a bus
unsure heading: maybe
    possibl[ey]|possibilities|maybe|uncertain|unsure|likely|probabl[ey]|might|may|could be
    |guess\w*|candidates?|unconfirmed|expect\w*|low confidence|tentative
    - bus | Possible sources:\n- a bus
    + bus | Sources:\n- a bus
seen heading: the picture
    visuals?|visually|visible|video|see|seen|sight|shown|shows|scene|images?|pictures?|frames?
    |footage|screen|camera
    - sheep | Visual:\n- sheep
    + sheep | Audio:\n- sheep

# Sounds: words that are not what they seem. A timbre or a quality is a noise that the lexicon calls
# `figurative`; # stands for it.

as verb: a thing's name
    (?:to|i|we|you|they|will|can) \w+ (?:an?|the|for|his|her|up|down|,)
    |(?:he|she|who|man|woman|person|someone|somebody) \w+s
    |(?:(?<=^ )|(?<= the ))\w+[^s]s \w+ (?:an?|the|down|two|three|their)
    - sea waves | A man waves.
    + sea waves | A man and waves.
as simile: a suffix
    (?:like|free)(?! an? | the | \w+s )
    - flute | A flute-like tone.
    + flute | A flute tone.
as timbre: with a noise
    (?<!along )(?<!together )(?<!ed )(?:with|into|from|to|producing|emitting) an?(?: \w+| ,){0,4}?\s
    [#](?! of | from | in the | nearby )
    - dog | A motorcycle passes with a throaty growl.
    + dog | A motorcycle passes with the growl of a dog.
as quality: a noise before a note
    \w+ing(?: \w+)? (?:note|chord|tone|rhythm|pace|texture|edge|quality|bend|riff|solo|buzz)s?
    - people sobbing | A horn plays three sobbing notes.
    + people sobbing | A horn plays over some sobbing.
as manner: what an engine does
    (?:\w+ly )?(?:,(?: \w+ing(?: ,| and| , and))*(?= \w+ing )|with an?(?: \w+){0,2}?(?= \w+ing ))
    - dog | The engine revs, snarling and barking.
    + dog | The engine revs, and a dog is barking.

# Objects: which statement is the answer. A conclusion outranks a claim, and that a remark.

concluding: an answer
    (?<=^ )(?:my |the )?(?:final |short |best )?
    (?:answer|conclusion|verdict|guess|identification|result)(?= $| is )
    |(?<=^ )(?:the )?(?:original|hidden|target|marked)(?: object)?(?= $)
    - [cat] | It is a cat. Final answer: bus
    + [cat] | It is a cat. Colour: gray
claiming: it is a
    (?:object|item|answer|thing|it|this|that|those|these|they|region|box|area|guess|underneath
    |beneath|original|patch|animal|vehicle)(?: (?!is |are )\w+){0,12}?\s
    (?:is|are|was|be|looks like|shows|contains|depicts)
    (?: (?:\w+ly|most|more|almost|indeed|just|either)){0,3}
    (?= an? (?!patch|distractor|bit|little)| the \w+ $)
    - [cat] | There is a cat here. The object is a bus.
    + [cat] | There is a cat here. There is a bus too.
claiming: a judgement
    i (?:would )?(?:say|think|believe|guess|go with)|identif\w+ (?:it |this )?as
    |suggests?|indicates?|points? to|belongs? to|consistent with
    - [cat] | There is a cat here. The wheels are what suggests a bus.
    + [cat] | There is a cat here. The wheels are large.
vague: no name
    vehicle|animal|appliance|furniture|device|food|fruit|something|object|item|utensil|container
    |hard|difficult|tricky|tough|scene|photo|picture|image
    + [bus] | It is a large vehicle. There is a bus here.
    - [bus] | It is a large lamp. There is a bus here.
refusal: cannot
    (?:can not|could not|no way(?: for me)? (?:to|of)|too(?: \w+){1,8} to
    |(?:unable|not able|impossible|not possible|decline|refuse|hard|difficult) to)
    (?: (?:\w+ly|be|even)){0,3}\s
    (?:tell|say|determin|identif|make out|made out|see|know|recogni|nam|discern|answer|sure
    |certain|confirm|work out|figure|infer|establish|help|provide|give|guess)\w*
    + [unknown] | I can't tell.
    - [unknown] | It can't fly.
refusal: no knowledge
    not know|no idea|no clue|unsure|not (?:sure|certain)|(?<=^ )n / a
    |(?:not |un|in|nothing(?: \w+){0,2} )(?:identifiable|recogni[sz]able|determin\w+|discernible)
    |not(?: \w+){0,2} enough|insufficient|too little
    + [unknown] | No idea.
    - [unknown] | Not sure, but it is a lamp.
refusal: unknown, said of the object
    (?:(?<=^ )|(?<=[,;:—(] )|(?:say|answer|with|simply|sorry|so|an)\s
    |(?:object|item|it|this|that|answer|identity|region|box|area|what)(?: \w+){0,9}?\s
    (?:is|remains|be|as)(?: \w+)?\s)(?:unknown|unclear|uncertain|unidentified)
    (?= $| (?:[,;:—()]|what|which|whether|if|because|due|from|as|since|object|to me|given
    |the|i|it|there) )
    + [unknown] | The object is unknown.
    - [unknown] | A lamp of unknown make.

# Objects: mentions that are no offer.

denied: ruled out
    (?:AUX)(?: \w+ly)? (?:not (?:the|part of the|what) \w+|unlikely|ruled out|wrong|incorrect
    |impossible)|(?:does|do|would) not (?:fit|match|belong)|[?:] no(?= $| [,;—])
    |at first(?: glance)?(?= , but| but)
    - [cat] | A cat is unlikely.
    + [cat] | A cat is likely.
former: a first thought
    (?:at first|initially)(?: \w+){0,4}? (?:like|thought|was|resembled|suggested)
    |(?:you|one) (?:might|could|would) (?:think|say|mistake|expect)
    |tempting to (?:say|answer|call it)
    - [cat] | You might think it is a cat.
    + [cat] | I think it is a cat.
aside heading: the surroundings
    not|background|context|surroundings?|nearby|location|ruled out|other objects|scene
    - [cat] | Background: a cat
    + [cat] | Foreground: a cat
patch before: the patch shows
    (?:patch(?:es)?|distractors?|decoy|overlay|inset|occluder|cutout) (?:PICTURE)?
    (?:(?:\w+ly|itself|here|on top|on the \w+
    |(?:in|inside|near|beside|over|covering) (?:it|the(?: red| marked){0,2} \w+)) ){0,3}
    (?:shows?|showing|depict\w+|contain\w+|featur\w+|display\w+|of|with|has|is(?! \w+ing)
    |looks like|appears to (?:be|show)|[:(—]|, which (?:shows|is))
    - [cat] | The patch shows a cat.
    + [cat] | Under the patch is a cat.
patch before: pasted
    (?:pasted|superimposed|overlaid|inserted|artificial|distracting|distractor|decoy|added)
    (?! (?:over|on|onto|in|into|across|\w+s|is|,) )
    - [cat] | A pasted cat.
    + [cat] | A patch pasted over a cat.
patch before: set aside
    (?:hidden|covered|obscured|occluded|blocked|masked|concealed) (?:by|behind|with|under)
    |ignor\w+|disregard\w*|setting aside|despite|(?:looking|look) past|aside from|apart from
    - [cat] | Ignoring the cat, a bus.
    + [bus] | Ignoring the cat, a bus.
patch after: is the patch
    (?:'s )?(?:face |head )?(?:PICTURE)?
    (?:(?:[(:—] )?(?:PATCH)|sticker|cover(?:s|ing)|hid(?:es|ing)|obscur(?:es|ing)|block(?:s|ing)
    |(?:[(,:—] )?(?:(?:AUX|just|\w+ly|which|that|an?|the|part of|appears|seems|looks|to|like
    |image|picture|photo|you see|i see|shown|visible|here|on top|in|on|from|belongs
    |comes|itself|rectangular|rectangle|small) ){1,8}
    (?:PATCH|sticker|fake|added|edited|irrelevant|ignored|covering|hiding|blocking|obscuring))
    - [cat] | The cat is just a distractor.
    + [cat] | The cat is just sitting.
relation: a place
    on|onto|in|into|inside|within|at|atop|near|beside|by|next to|alongside|against|around|among
    |under|underneath|beneath|below|behind|above|over|between|through|across|along|outside|off
    |from|for|towards?|with|without|about|after|than|used? to|whose
    |(?:full|made|shape|left|right|front|top|out) of
    - [vase] | A lily in a vase.
    + [vase] | A vase with a lily.
relation: a likeness
    to look like|(?<!looks )(?<!look )(?<!seems )like
    - [cat] | A lamp shaped like a cat.
    + [cat] | It looks like a cat.
relation: what is shown, held or ridden
    (?:display|show|depict|featur|hold|carry|wear|contain|pull|tow|rid|eat|chas|watch|us|play
    |advertis|bear|resembl|imitat|haul|push|walk|sniff|deliver|transport|shad|herd|catch|serv)ing
    |displays|shows|depicts|features|holds|carries|wears|contains|pulls|rides|has
    - [bicycle] | A man riding a bicycle.
    + [person] | A man riding a bicycle.
no relation: a turn of phrase
    consistent with|go(?:ing)? with|left with|based on|judging (?:by|from)|looking at
    |in fact|in my opinion|at least|at first|vote for|typical for|lean\w* towards?|think\w* about
    |(?:looks?|seems?|looking)(?: \w+){1,2} like|(?:torn|toss up|choice|choose|decide) between
    + [bus] | I would go with a bus.
    - [bus] | A toy that comes with a bus.
no relation: the picture shows
    (?:region|box|area|image|picture|photo|scene|outline|rectangle|frame|crop|patch|it|this)
    (?: \w+ly)? (?:shows|depicts|contains|holds|features|has|displays)
    + [cat] | The red box shows a cat.
    - [cat] | A monitor shows a cat.
likeness: a suffix
    (?:shaped|themed|patterned|print|printed|style|sized|colou?red)(?! like| with| in | on )
    |like(?! a)
    - [cat] | A cat-shaped lamp.
    + [cake] | A cake shaped like a lamp.
"""
_SHORTHAND = {
    "AUX": AUXILIARY,
    "PICTURE": "(?:image|picture|photo|photograph|crop|graphic|thumbnail) ",
    "PATCH": "patch(?:es)?|distract(?:ors?|ers?|ion|ing)|decoys?|overla(?:ys?|id)|pasted"
    "|superimposed|inserted|inset|occlud(?:er|ing)|cutout|cut out|artificial(?:ly)?|red herring",
}
PATCH = _SHORTHAND["PATCH"]


class Cue(NamedTuple):
    kind: str
    name: str
    regex: str
    example: str
    counter_example: str


def _cue(row: str) -> Cue:
    title, *regex, example, counter_example = (line.strip() for line in row.strip().splitlines())
    spelled = "".join(regex)
    for word, meaning in _SHORTHAND.items():
        spelled = spelled.replace(word, meaning)
    kind, _, name = title.partition(": ")
    return Cue(kind, name, spelled, example, counter_example)


CUES = [_cue(row) for row in re.findall(r"(?m)^\w.*\n(?: .*\n)+", _TABLE)]
