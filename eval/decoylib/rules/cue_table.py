r"""Every cue of the sound and object matchers, with an example and a counter-example.

A cue is a word or phrase that bears on whether a mention counts, as "no" does in "no dog".

A row of the table has three parts: the line `kind: name`, a regex for whole words of a statement
(see prose.py), and two cases. The first case is an example that needs this row, and a test shows
that it fails without the row. The second is a similar text that comes out the other way.

A case is a sign, a label, a bar and a text. "+" means that the text reports the sound, or offers
the [object], and "-" means that it does not.

In a regex, line breaks are only for the reader, and \s stands for a space at the end of a line.
AUX, PICTURE and PATCH stand for the lists of words in _SHORTHAND, below the table. The code that
uses a kind of cue decides how far the cue reaches.
"""

import re
from typing import NamedTuple

AUXILIARY = (
    "is|are|was|were|be|been|being|am|can|could|may|might|will|would|do|does|did|ha[sd]|have"
)

_TABLE = r"""
# These cues serve sounds and objects alike. A `negation` cancels what follows it, unless it is
# part of a `no negation` phrase, which only looks like a denial.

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
    |different (?:from|to|than)|distinct from|inconsistent with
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

# These cues show that a description of sounds narrates the picture. One `picture` cue is enough,
# and so are two different `picture hint` cues. A `sound account` shows that the description also
# says separately what is heard. A `citing` word shows that a quotation near it is said or written.

picture: the medium
    camera(?! shutter| click)|footage|filmed|visuals?|visually|close up|overlay
    |(?:on ?screen|visible)(?! : (?:true|false))
    |(?:in|of|fills) (?:the |last ){0,2}(?:frame|shot|picture|image|photo|screen)|subtitles?
    |(?<!audio )caption(?! :| for| of)
    |(?:video|clip) (?:shows?|depicts|showcases|takes place|follows)|video (?:opens|captures)
    |(?:i|we|you)(?: can)? see|seen(?! \w+ing)|shown|pictured|cartoon(?! sound)|slideshow
    |the (?:picture|image) is|as for (?:the )?(?:sound|audio)
    - dog | The camera moves. There is a dog.
    + dog | The volume rises. There is a dog.
picture: dress
    wear(?:s|ing)|dressed|clad|(?:sweat)?shirts?|jackets?|hoodies?|jeans|shorts|aprons?|overalls
    |sweaters?|cardigan|scarf|hair(?! dryer)|haired|beard|smil(?:es?|ing)|grin(?:s|ning)?|gestur\w+
    |(?<!hi )(?<!high )hats?|in an?(?: \w+){0,2} (?:coat|cap|dress|suit|vest|uniform)|\w+ly lit
    - dog | A man in a jacket, with a dog.
    + dog | A man in the distance, with a dog.
picture: posture
    (?:sit(?:s|ting)?|stand(?:s|ing)?|lies|lying|lean(?:s|ing)|hang(?:s|ing))(?= (?:on (?:the|an?
    |his|her)
    |in an?|in the(?! background| mix| dist| air)|in front|at|by|beside
    |near|next|behind|under|against|out of) )|stares|are waiting|swimming
    |hold(?:s|ing)(?= (?:up )?an? (?!(?:\w+ ){0,2}(?:note|chord|tone|conversation|beat|rhythm
    |pitch)))
    |(?:kneel|doz|graz|gaz)(?:e?s|ing)|seated|parked|motionless|perched|curled|sprawled|docked
    |moored
    - dog | A dog is seated.
    + dog | A dog sits and barks.
picture hint: a colour
    (?:red|orange|yellow|green|blue|purple|violet|pink|brown|black|white|gr[ae]y|gold(?:en)?|silver
    |beige|tan|cream|maroon|crimson|scarlet|teal|turquoise|navy|cyan|magenta|olive|bronze|ginger
    |colou?rful|colou?red|striped|spotted|shiny)(?! noise)
    - dog | A brown dog and a white cat.
    + dog | A brown dog.
picture hint: a place or a pose
    (?:an?|the)(?: \w+){0,2} (?:floor|table|wall|grass|rug|sofa|couch|bed|stage|road|field|corner
    |pond|bank|platform|gate|stairs|fence|tree|sidewalk|yard|beach|bridge|barn|hill|castle)s?
    |in the middle of an?|near (?:his|her|the)|in front of|next to|beside|behind (?:him|her|them
    |the)|hold(?:s|ing)|sit(?:s|ting)?
    |stand(?:s|ing)(?! out)|asleep|sleep(?:s|ing)|sunny|sky
    |(?:the|this) (?:scene|setting|video)|backdrop|viewers?
    - guitar | A red guitar on a table.
    + guitar | A guitar next to the microphone.
sound account: the audio is
    (?:audio|soundtrack)(?: \w+| ,){0,3}? (?:is|has|contains|consists|features|includes|:)
    |(?:i|we|you)(?: \w+){0,2} hear|audio :|(?:is|are|be) (?:heard|audible)|as for (?:the )?sound
    - singing | The video shows a woman singing. The audio has a siren.
    + singing | The video shows a woman singing. The room has a window.
citing: said or written
    (?:say|ask|tell|shout|yell|sing|read|exclaim|announc|whisper|repl|call)\w*|said|lyrics?|words?
    |phrases?|titled|text|sign|chorus|song
    - duck | A man yells "Duck!"
    + duck | The main sound: "duck"

# These cues bear on whether a thing is heard. A thing needs a sign of sound if the picture is
# narrated, if the thing does a `silent act`, or if it is a `silent object` of someone's act.
# The signs are words of `hearing`, `performing` music, a `working` device, and `resounding`.
# A word of `writing` shows that what is "said" is only written.

hearing: the sense
    hears?|heard|hearing|listen\w*|(?:my|the|your) ears?|audibl[ey]|audio|auditory|aurally
    |acoustically|sonic\w*
    + guitar | A man smiles, and I hear a guitar.
    - guitar | A man smiles, and there is a guitar.
hearing: a sound
    sounds?|sounding|soundtrack|soundscape|noises?|noisily|loud(?:ly|er)?|faint(?:ly)?|deafening
    |echo\w*|drown\w* out|(?:buffet\w*|hit\w*|into|across|against) the mic\w*|off (?:screen|camera)
    + dog | A man smiles to the sound of a dog.
    - dog | A man smiles at the tail of a dog.
silent act: what a thing does
    (?:(?:is|are|was|were|\w+ly) ){0,2}(?:(?:crouch|rest|stand|sleep|watch|sniff|wait|lean|hang
    |lick|groom|float|stretch|curl|perch|look|glow|bask|roam|wander|nest|climb|crawl|feed|play with
    |sit|sitt|wag|wagg|nap|napp|swim|swimm|lay|walk|roll over|blink|jump)(?:s|es|ing)?
    |(?:graz|glid|star|gaz|doz|hid|pos|smil|nibbl|forag|chas|liv|lounge|paddl)(?:es?|ing)|lies?|lying)
    - cat | A cat is crouching on a sofa while a melody plays.
    + cat | A cat is purring on a sofa while a melody plays.
silent object: what is done to a thing
    (?:(?:sniff|hold|carr|pett?|feed|watch|chas|groom|clean|strok|touch|hugg?|lick|lift|polish)\w*
    |(?:look|star|point|smil|gaz)\w* at|lean\w* (?:on|against)|beside|next to|in front of)\s
    (?:an?|the|his|her|its|their|some)(?: \w+){0,2}(?= $)
    |(?:speed|glid|sail|mov|travel|rac|float|fl[yi])\w* (?:across|along|on|over|through) the(?= $)
    - pig | A woman talks while a goat is sniffing a pig.
    + pig | A woman talks over a goat and a pig.
performing: music
    plays?|played|playing|melody|solo|notes?|chords?|strum\w*|pluck\w*|tune|music|tone|timbre|piece
    |pitch\w*|rhythm\w*|riffs?|accompan\w+|perform\w*|beats?|track|song
    |blow(?:s|ing)|\w*pick(?:s|ing)(?! up)|practi[cs]\w+|bow(?:s|ing)|strik(?:es|ing)
    + guitar | A man smiles and plays a guitar.
    - guitar | A man smiles and cleans a guitar.
working: an apparatus
    (?:(?:is|are|\w+ly) ){0,2}(?:(?:run|start|blar|blast|wail|scream|whin)\w*|go(?:es|ing)? off)
    + siren | A man smiles as a siren goes off.
    - siren | A man smiles as a siren is cleaned.
resounding: a noise with no name
    drown\w* out|echo(?:es|ing)|loudly
    + train | A man smiles as a train comes in, drowning out the rest.
    - train | A man smiles as a train comes in, filling up the platform.
writing: on the screen
    text|captions?|subtitles?|overlays?|signs?|labels?|posters?|titles?|letters|banners?|headlines?
    |messages?|notes?|screens?|logos?|arrows?|graphics?|stickers?|shirts?|words|watermark|bubbles?
    - speech | A man smiles. The caption says hello.
    + speech | A man smiles. The voice says hello.

# These cues put a sound in doubt. A `hedge` cancels what follows it, up to the end of its aside.
# A `trailing doubt` cancels the words before it.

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
    |(?<!sounds )(?<!sounded )like(?= an? )
    |(?<!s )(?<!s , )(?<!sound )(?<!sounded )(?<!noise )like
    - rain | A patter like rain.
    + rain | Outdoor sounds like rain and wind.
hedge: likeness
    resembl\w+|reminiscent|similar to|akin to|evo[kc]\w+|imitat\w+|mimic(?:s|king)
    |(?<!other )(?<!more )than(?= an? )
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
hedge: a candidate
    considered|considering|thought of|eliminat\w+|excludes?|ruled out|ruling out|imitation of
    |too(?: \w+| ,){1,6}? (?:to be|for)|confused with|pass for
    - guitar | It is too bright to be a guitar.
    + guitar | It is too bright, this guitar.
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

# These cues show that an answer discusses options. What follows `other options` or a `rejection`
# is cancelled until the answer comes `back to the clip`. So is what follows an `option`, unless a
# `chosen` cue comes before the next option.

other options: named together
    (?:other|remaining|rest of the)(?: \w+)? (?:options?|choices?|answers|images|pictures
    |candidates|alternatives|possibilities)|none of the others?|(?:options|choices) (?:are|were)
    |other \w+s (?:listed|mentioned|shown|(?:make|have|produce|sound)(?: \w+)? different)
    |(?:others|the rest|other (?:two|three|ones))\s
    (?:(?:are|is|seem)(?: \w+ly| all)? (?:wrong|incorrect|unlikely|different|unrelated)
    |do(?:es)? not (?:fit|match)|can be (?:ruled out|excluded|eliminated))
    - dog | It is rain. The other options fail. A dog barks.
    + dog | It is rain. The other sounds are faint. A dog barks.
rejection: with its reason
    (?:(?:is|are|be)(?: \w+ly| also)?\s
    (?:incorrect|wrong|not (?:correct|right|it)|ruled out|unlikely)
    |[:—] incorrect|(?<!audio )(?<!sound )(?<!soundtrack )do(?:es)? not (?:fit|match))
    (?= (?:, )?(?:because|since|as|[:,—]) )
    - cow | That is incorrect, because a cow moos.
    + cow | That is correct, because a cow moos.
option: by its letter
    (?<!is )(?:image|picture|photo|option|choice) (?:[a-e]|[1-5])
    (?=(?: \((?: \w+){1,5} \)| ,(?: \w+){1,5} ,) \w| (?:is|shows|depicts|features|contains|has
    |would|makes|produces|represents) )|(?:images|pictures|options|choices) [a-e1-5](?= , | and )
    - dog | Rain. Image A shows a dog, which barks.
    + dog | Rain. In the image a dog barks.
option: by its name
    an?(?: \w+){1,3} (?:\( [a-e] \)|, (?:on the other hand|(?:by|in) contrast) ,)
    (?= (?:is|would|\w+s) )|not an?(?: \w+){1,3}(?= , which \w+s )
    |an?(?: \w+){1,2} 's \w+(?= (?:is|are) (?:much|far|more|less|typically|usually|\w+er) )
    - cat | It is not a cat, which meows.
    + cat | It is a cat, which meows.
option: a general truth, for contrast
    (?:whereas|(?:by|in) contrast ,|on the other hand ,)
    (?= (?!the )(?:\w+ ){1,3}(?:makes?|produces?|gives?|creates?|emits?|has|have|sounds?) )
    - cow | A goat bleats, whereas a cow makes a low moo.
    + cow | A goat bleats, whereas the cow makes a low moo.
chosen: it fits
    (?<!not )(?<!not the )(?<!not a )(?:correct|match(?:es)?|fits|consistent with|best|exactly
    |the only|the answer|the source)
    + dog | Option B is a dog barking, which is correct.
    - dog | Option B is a dog barking, which is not correct.
back to the clip: a conclusion or a report
    therefore|thus|hence|(?:(?<=^ )|(?<=, ))(?:so|overall|instead)|in (?:conclusion|summary|short)
    |(?:that|which|this) leaves|leaving|but (?:an?|rather)|(?:what )?i(?: can| \w+ly)? hear
    |(?:the|this) (?:audio|clip|sound|recording)(?: clip| itself| \w+ly)?\s
    (?:is|contains|has|features|consists|includes)
    + dog | The other options fail. The audio contains a dog.
    - dog | The other options fail. The second contains a dog.

# A `moment` opens a segment of a description. A silence or denial holds only in its own segment.

moment: a time or a numbered part
    \d+ : \d\d|(?:\d+s? (?:— |to |and )?|(?:at|from|until) )\d+ ?(?:s|secs?|seconds?|ms)
    |\d+ \d+ (?:, )?\d+ \d+|(?:segment|part|scene|shot|chunk|interval|second) \d+
    |(?<=^ )\w+ : \d+(?: \d+)?(?= (?:, )?$)
    |(?<=^ )(?:start|end|onset|offset|time|timestamp|beginning|middle)(?: time)?(?= :)
    + guitar | 0-2 s: a guitar. 2-5 s: no guitar.
    - guitar | A guitar. No guitar.

# A `quoting` cue cancels the sounds that follow it, because they are only talked about.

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
    - rain | He repeats the word rain.
    + rain | The clip has rain.

# These cues show that a thing is only seen. A `seeing` cue cancels what follows it, and a `seen`
# cue cancels its subject. They cancel a noise only if the description has a `sound account` too,
# and they cancel nothing in a statement with a `heard it` cue. An `unseen` cue denies only that
# a thing is in view, and not that it is heard.

seeing: a viewer
    (?:i|we|you|one|viewers?)(?: can| could| also| only| clearly| do){0,3}\s
    (?:see|saw|spot|watch|observe)
    - dog | I see a dog barking. I hear rain.
    + dog | I see a dog and hear barking.
seeing: the camera
    (?:video|footage|image|picture|scene|frame|camera|shot|screen|visual|thumbnail|photo)s?
    (?: \w+){0,2}? (?:show|depict|display|pan|zoom|focus|cut|linger|follow|reveal|portray)\w*
    |camera (?:looks|faces|tracks|sweeps|moves)|(?:scene|setting) (?:is|takes place)
    |clip (?:shows|depicts)|showing|depicting|looks like|visually|onscreen(?! text)
    - dog | The video shows a dog barking. I hear rain.
    + dog | The audio shows a dog.
seeing: the screen
    (?:in|from) the (?:frame|picture|image|footage|shot|photo|visuals?)
    |on(?: the)? (?:screen|camera)(?! text| caption)
    |(?:is|are|be) (?:seen|shown|pictured)(?= \w+ing)
    - dog | On screen a dog barks, and I hear rain.
    + dog | Off screen a dog barks, and I hear rain.
seeing: a picture
    (?:close up|picture|photo|image|shot|view|footage|poster|painting|drawing|statue|model) of
    - dog | A close-up of a dog barking. I hear rain.
    + dog | A recording of a dog.
seen: visible
    (?:AUX)(?: \w+ly| also| be| just){0,3}\s
    (?:seen|visible|shown|pictured|depicted|displayed|in (?:view|frame|sight)|on ?screen)
    |appears? (?:on|in|behind|beside|near)|(?:visible|pictured)(?= (?:in|on|behind|at|near) )
    |in the (?:frame|picture|image|shot)(?= $)|on an? (?:poster|screen|sign|painting)
    |[(:] (?:seen|visible|visual|on screen)
    - dog | A barking dog is visible. I hear rain.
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

# These cues speak of silence. A `silent` cue cancels its subject. So does a `denied verb` before
# a `sounding` word, and so does `quiet` if the subject is a person or an animal. A `nothing heard`
# cue cancels what came before it, unless that was said to be heard, or a `later` cue limits the
# silence to a part of the clip.

silent: a state
    (?:AUX|(?:remain|stay|seem|appear|sit|stand|keep)s?|[:(—])
    (?: \w+ly| been| be| all| both| itself| also| quite){0,3}\s
    (?:silent|inaudible|muted?|absent|missing|unheard|unused|soundless|removed|lacking|nowhere
    |(?:turned|switched) off|off(?= $| [,;]))
    |\w+ly (?:absent|missing|inaudible)|(?:remain|stay|keep)s? quiet
    - guitar | The guitar is silent.
    + guitar | The guitar is quiet.
silent: ruled out
    (?:AUX)(?: \w+ly| also| be){0,2} (?:ruled out|excluded|eliminated|unlikely|incorrect
    |an?(?: \w+)? imitation)|: incorrect
    |(?:do|does|did) not(?: \w+ly)? (?:fit|match|sound like|(?:make|produce) (?:that|this|such))
    - goat | Goats do not usually make that noise.
    + goat | Goats usually make that noise.
silent: another sound
    (?:ha(?:s|ve)|makes?|produces?|creates?|sounds?|are)(?: an?)?(?: \w+ly| very| quite| much)?\s
    different(?! from)
    - clarinet | A flute. A clarinet has a different sound.
    + clarinet | A flute. A clarinet has a reedy sound.
silent: supposed
    (?<!which )(?<!that )would(?! say| describe| call| seem| appear)
    |seemed (?:plausible|likely|possible)|(?:typically|generally) (?:ha(?:s|ve)|makes?|produces?)
    - clapping | Applause would normally follow here.
    + clapping | Applause does follow here.
quiet: of a person or an animal
    (?:is|are|was|were)(?: \w+ly)? quiet
    - dog | The dog is quiet but a horn honks.
    + dog | The dog is loud but a horn honks.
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
    |part of|among|involved|featured|in the (?:audio|soundtrack|mix|recording|clip)|what i hear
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
    (?:it|they) (?:can not be heard|(?:is|are) not (?:audible|heard|(?:being )?play(?:ed|ing)(?= $))
    |(?:makes?|produces?) no|do(?:es)? not (?:make|produce|emit))
    |(?:but|though|yet)(?: \w+){0,2} (?:not (?:audible|heard)|inaudible|silent)(?= $| [,;])
    |(?:its|their|the) sound (?:is|was|has been) (?:replaced|removed|missing|absent|muted)
    |none of (?:it|them|these|those) (?:is|are|can be) (?:audible|heard)
    - dog | There is a dog. It cannot be heard.
    + dog | There is a dog. It cannot be seen.
nothing heard: only something else
    the only (?:audible )?(?:sound|noise|thing)s?(?: \w+){0,4}? (?:is|are)
    |all (?:i|you)(?: can| actually| really)? hear
    |(?:the|'s) (?:audio|soundtrack)(?: ,(?: \w+){1,4} ,| itself| track)?\s
    (?:is|contains|has|consists)\s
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

# A heading with one of these cues cancels the sounds that stand under it.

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
    - sheep | Visual:\n- sheep bleating
    + sheep | Audio:\n- sheep bleating

# These cues show that a word of the lexicon names no sound where it stands. `as timbre` and
# `as quality` apply only to a noise that the lexicon calls `figurative`. In the regex of
# `as timbre`, the sign # stands for that noise.

as verb: a thing's name
    (?:to|i|we|you|they|will|can) \w+ (?:an?|the|for|his|her|up|down|,)
    |(?:he|she|it|who|man|woman|person|someone|somebody) \w+s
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

# These cues decide which statement of an answer names the object. A `concluding` statement
# outranks a `correcting` one. Next comes a claim with an `anchoring` cue, which ties it to the
# marked region, and then any other `claiming` statement. A `no subject` or `vague` cue shows that
# a statement names no object, and a `refusal` declines to name one.

concluding: an answer
    (?<=^ )(?:my |the )?(?:final |short |best )?
    (?:answer|conclusion|verdict|guess|identification|result)(?= $| is )
    |(?<=^ )(?:the )?(?:original|hidden|target|marked)(?: object)?(?= $)
    - [cat] | It is a cat. Final answer: bus
    + [cat] | It is a cat. Colour: gray
claiming: it is a
    (?:object|item|answer|thing|it|this|that|those|these|they|region|box|area|guess|underneath
    |beneath|original|patch|animal|vehicle)(?: (?!is |are )\w+){0,12}?\s
    (?:is|are|was|be|looks like|shows|contains|depicts|encloses|surrounds|highlights|frames)
    (?: (?:\w+ly|most|more|almost|indeed|just|either)){0,3}
    (?= an? (?!patch|distractor|bit|little)| the \w+ $)
    - [cat] | There is a cat here. That is a bus.
    + [cat] | There is a cat here. There is a bus too.
claiming: a judgement
    i (?:would )?(?:say|think|believe|guess|go with)|identif\w+ (?:it |this )?as
    |suggests?|indicates?|points? to|belongs? to|consistent with
    - [cat] | There is a cat here. The wheels are what suggests a bus.
    + [cat] | There is a cat here. The wheels are large.
anchoring: the marked region
    (?<!outside the )(?<!near the )(?<!beside the )
    (?:\w+ed|red|given|bounding)\s
    (?:region|box|area|outline|rectangle|object|item|coordinates|portion|part|section)
    |(?:region|area|object|item) (?:you|that is|in question|of interest)|region ?\d
    |(?:(?<=^ )|(?:inside|within) )the (?:region|object|box|outline|mask)
    - [cat] | This is a yard, and that is a cat. The red outline surrounds a bus.
    + [cat] | This is a cat. The blue fence surrounds a bus.
correcting: on second thoughts
    actually|really(?= an? )|, though ,|on (?:second|further) \w+|on reflection|scratch that
    |closer (?:look|\w+tion)|up close|at (?:a|first) glance|at first
    |looking (?:more )?(?:closely|closer|again)|correction
    |(?<=^ )(?:sorry|wait)|i (?:misread|was wrong|mean)
    - [cat] | It is a cat. Sorry, it is a bus.
    + [cat] | It is a cat. It is a bus.
no subject: the scene or a detail
    (?<=^ )(?:\w+ ){1,3}?(?:region|box|area|image|picture|photo|scene|view|background|shape|colou?r
    |question|task|clue|context|answer|outline|object|item|detail|part|edge|thing|surface|texture)s?
    + [bus] | The shape is long. There is a bus here.
    - [bus] | The lamp is long. There is a bus here.
vague: no name
    vehicle|animal|appliance|furniture|device|food|fruit|something|object|item|utensil|container
    |hard|difficult|tricky|tough|guess|form|shape|silhouette|figure|scene|photo|picture|image
    + [bus] | It is a large vehicle. There is a bus here.
    - [bus] | It is a large lamp. There is a bus here.
refusal: cannot
    (?:can not|could not|no way(?: for me)? (?:to|of)|too(?: \w+){1,8} to
    |(?:unable|not able|impossible|not possible|decline|refuse|hard|difficult) to)
    (?: (?:\w+ly|be|even)){0,3}\s
    (?:tell|say|determin|identif|make out|made out|see|know|recogni|nam|discern|answer|sure
    |describe|certain|confirm|work out|figure|infer|establish|help|provide|give|guess)\w*
    + [unknown] | I can't tell.
    - [unknown] | It can't fly.
refusal: no knowledge
    not (?:know|see any (?:\w+ )?(?:region|box|object))|no idea|
    no clue|unsure|not (?:sure|certain)|(?<=^ )n / a
    |(?:not? |un|in|nothing(?: \w+){0,2} )(?:identifiable|recogni[sz]able|determin\w+|discernible)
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

# These cues show that an object is mentioned but not offered as the answer. The object is ruled
# out, is a first thought, is in the surroundings, is the patch, or only stands in a `relation` or
# a `likeness` to another thing. A `no relation` phrase only looks like a relation.

denied: ruled out
    (?:AUX)(?: \w+ly)? (?:not (?:the|part of the|what) \w+|unlikely|ruled out|wrong|incorrect
    |impossible)|(?:does|do|would) not (?:fit|match|belong)|[?:] no(?= $| [,;—])
    |at first(?: glance)?(?= , but| but)
    - [cat] | A cat is unlikely.
    + [cat] | A cat is likely.
denied: not given
    (?:AUX) (?:not(?: be| been)? (?:specified|mentioned|stated|given|provided|described|indicated
    |visible|present|shown|seen|depicted|pictured)|absent|unspecified)
    - [cell phone] | The phone type is not specified.
    + [cell phone] | The phone is not fully visible.
former: only asked or quoted
    you (?:asked|mentioned)|question (?:asks|mentions|says|refers)|whether|regarding|only mentions
    |(?:text|caption|description) (?:says|claims|mentions|states)(?=.{0,200} (?:but|however) )
    - [dog] | The question mentions a dog.
    + [dog] | The text says it is a dog.
former: a first thought
    (?:at first|initially)(?: \w+){0,4}? (?:like|thought|was|resembled|suggested)
    |(?:you|one) (?:might|could|would) (?:think|say|mistake|expect)
    |(?:tempting|going) to (?:say|answer|call it)
    - [cat] | You might think it is a cat.
    + [cat] | I think it is a cat.
scenery: what a scene has
    (?:scene|setting|landscape) (?:with|including|containing)
    - [bus] | A street scene with shops, a tree, and a bus.
    + [bus] | A street scene, and a bus.
aside heading: the surroundings
    not|background|context|surroundings?|nearby|location|ruled out|other objects|scene
    - [cat] | Background: a cat
    + [cat] | Foreground: a cat
placed: beside it
    (?<=^ )(?:\w+ ){0,3}?(?:behind|beside|next to|near|above|below|beyond|around|in front of|outside
    |underneath|to the (?:left|right)(?: of)?)(?: it| them|(?= is| are| ,))|elsewhere|nearby
    |in the (?:background|distance)
    |(?<=^ )outside|(?:in|on the) (?:an)?other (?:part|corner|side)s?
    |outside it
    |(?:below|above|behind|beyond)(?: it| them)?(?= $)
    - [bed] | It is tall and made of brass. Beside it is a bed.
    + [bed] | It is tall and made of brass. It is a bed.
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
    (?:(?:[(:—] )?(?:PATCH)|sticker
    |(?:[(,:—] )?(?:(?:AUX|just|\w+ly|which|that|an?|the|part of|appears|seems|looks|to|like
    |image|picture|photo|you see|i see|shown|visible|here|on top|in|on|from|belongs
    |comes|itself|rectangular|rectangle|small) ){1,8}
    (?:PATCH|sticker|fake|added|edited|irrelevant|ignored|covering|hiding|blocking|obscuring))
    - [cat] | The cat is just a distractor.
    + [cat] | The cat is just sitting.
covering: what it hides
    (?:'s )?(?:face |head )?(?:PICTURE)?
    (?:cover(?:s|ing)|hid(?:es|ing)|obscur(?:es|ing)|block(?:s|ing))
    - [cat] | A cat blocks the object.
    + [cat] | A cat blocks the path.
relation: a place
    on|onto|in|into|inside|within|at|atop|near|beside|by|next to|alongside|against|around|among
    |under|underneath|beneath|below|behind|above|over|between|through|across|along|outside|off
    |from|for|towards?|with|without|about|after|than|used? to|whose
    |(?:full|made|shape|left|right|front|top|out|ahead) of
    - [vase] | A lily in a vase.
    + [vase] | A vase with a lily.
guess at a place: after a vague word
    (?:transport\w*|vehicle|furniture|device|appliance|food|meal) , (?:most )?
    (?:likely|probably|possibly|perhaps)
    - [bus] | A man in a vehicle, likely a bus.
    + [bus] | A wheel of a vehicle, likely a bus.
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
    |drawn around
    |(?:looks?|seems?|looking)(?: \w+){1,2} like|(?:torn|toss up|choice|choose|decide) between
    + [bus] | I would go with a bus.
    - [bus] | A toy that comes with a bus.
no relation: part of a name
    (?:built|walk|drop|slide|plug) in(?! an? | the | his | her | its )
    |an? (?:outside|inside|off|over)|(?:serving|riding|walking|playing)(?= (?:bowl|spoon|fork|knife
    |horse|table) )
    + [oven] | A built in oven.
    - [oven] | A nest built in an oven.
no relation: the picture shows
    (?:region\d*|box|area|image|picture|photo|scene|outline|rectangle|frame|crop|patch|it|this|mask)
    (?: \w+ly| you \w+| ,(?: \w+){1,2} ,| of interest)? (?:shows|depicts|contains|holds|features
    |has|displays)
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
    """A row of the cue table."""

    kind: str
    name: str
    regex: str
    example: str
    counter_example: str


def _parsed_row(row: str) -> Cue:
    """Return the cue in a row of the table, with its regex joined and its shorthand spelled out."""
    lines = [line.strip() for line in row.strip().splitlines()]
    title, *regex_lines, example, counter_example = lines
    regex = "".join(regex_lines)
    for shorthand, words in _SHORTHAND.items():
        regex = regex.replace(shorthand, words)
    kind, _, name = title.partition(": ")
    return Cue(kind, name, regex, example, counter_example)


# A row is a line that starts with a word, and the indented lines below it.
CUES = [_parsed_row(row) for row in re.findall(r"(?m)^\w.*\n(?: .*\n)+", _TABLE)]
