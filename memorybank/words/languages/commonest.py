"""The commonest small words of the languages that have a stemmer, by which a text's language is known.

A word that is also common in English or in code is left out. A language that is alone in its script
needs no list.
"""

COMMONEST = {
    "english": "the and of to is with that for are not this from was it be",
    "basque": "eta dira ez dago bat ditu baina edo izan hau dute behar",
    "catalan": "els amb dels és això què però aquest més són també pel",
    "czech": "se na že pro jsou není nebo při jako byl také které když",
    "danish": "og ikke af til er på med det skal blev nogle efter hvad",
    "dutch": "het een van niet voor zijn met wordt naar worden dat ook",
    "esperanto": "kaj estas por kun kiu ĉi tiu ankaŭ aŭ devas ĉar pri",
    "estonian": "ja ei kui või ning oli kuid mis peab sest kõik seda",
    "finnish": "ja ei että ovat kun tai mutta myös tämä jos kanssa koska",
    "french": "le les des est une pour dans avec pas sur du et sont qui",
    "german": "der die und ist nicht mit für wird das ein eine von werden auf",
    "hungarian": "az és nem hogy egy vagy kell meg csak van mert már",
    "indonesian": "yang dan untuk dengan tidak dari ini pada akan sudah atau adalah",
    "irish": "agus tá ní leis atá chun ach níl bhí seo gach ó",
    "italian": "il che della sono gli è per con nel delle di una anche",
    "lithuanian": "ir yra kad su iš arba nėra bet buvo kai turi tik",
    "norwegian": "og ikke av til er på med det skal ble noen etter hva",
    "polish": "się nie jest na że dla oraz przez są lub jako który",
    "portuguese": "não uma para com são dos das em que foi ao é",
    "romanian": "și este în pentru cu nu sunt din să pe care sau",
    "sesotho": "ho le ka ba ke tsa hore bakeng empa kapa haholo moo",
    "spanish": "el los las para con una del que por es está y se",
    "swedish": "och inte att är för på med det som av ska till",
    "turkish": "ve bir için ile bu değil olarak olan veya daha sonra gibi",
    "russian": "и не на что для это с по как или при если",
    "serbian": "је су се да за од који није али како са ће",
    "hindi": "है और के में की हैं को से नहीं लिए",
    "nepali": "छ र छन् लागि पनि गर्न हो मा छैन भएको",
    "arabic": "في على إلى التي هذا عن مع هذه الذي يجب",
    "persian": "است که را برای این به از در می با",
}
